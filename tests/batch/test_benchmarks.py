"""Task files with the benchmarks' fields, around the workbench's own programs."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import containers
from tests.cli.conftest import QUERY, run
from tests.support import contents
from tests.toolchains.trees import lay, put_first_on_path
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench_sessions.batch.manifest import read_manifest
from workbench_sessions.session import Session

SEC_BENCH = {
    "instance_id": "query.demo-1",
    "work_dir": "/src/query",
    "build_sh": "#!/bin/bash -eu\ncd $SRC/query\nmake\ncp /src/query/query $OUT/tool\n",
    "secb_sh": 'build() {\n  compile\n}\n\nrepro() {\n  echo "/testcase/"\n  /out/tool \\\n  "/testcase/poc.txt"\n}\n',
    "sanitizer_report": None,
    "patch": "the answer",
}
PATCH_EVAL = {"cve_id": "demo-2", "repo": "https://example.invalid/an/Rows", "image_url": "localhost/rows"}
VUL4J = 'no,vul_id,cve_id,compile_cmd,test_cmd,cmd_options\n1,demo-3,x,mvn install;,"mvn test -Dtest=A#b,C#d",-q\n'


def lay_out(root, tree="query"):
    shutil.copytree(QUERY, root / tree)
    (root / "testcase").mkdir()
    (root / "testcase/poc.txt").write_text("user=ada&note=50%2")


def only_job(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    [task], benchmark = read_manifest(tmp_path / name, tmp_path, {"sandbox": "bubblewrap"})
    return task.job(), benchmark


def reproduced(job):
    with closing(Session.create(job)) as session:
        while not (session.state.reproduction or session.state.finished):
            session.step()
    assert session.state.reproduction, session.state.problem
    return session.state.failure


def test_a_sec_bench_task_builds_and_fails(tmp_path):
    lay_out(tmp_path / "query.demo-1")
    job, benchmark = only_job(tmp_path, "tasks.jsonl", json.dumps(SEC_BENCH) + "\n")
    assert reproduced(job).own_frames[0].function == "hex_byte"
    assert json.loads(benchmark.predictions({"a": "diff"}))["a"]["model_patch"] == "diff"


def test_a_sec_bench_task_keeps_its_folder_and_variables(tmp_path):
    lay_out(tmp_path / "query.demo-1")
    script = "repro() {\n  export TOOL=./tool;\n  cd $OUT # here\n  $TOOL /testcase/poc.txt\n  echo done\n}\n"
    job, _ = only_job(tmp_path, "tasks.jsonl", json.dumps(SEC_BENCH | {"secb_sh": script}))
    assert reproduced(job).own_frames[0].function == "hex_byte"


@pytest.mark.parametrize(
    ("row", "image"),
    [
        (PATCH_EVAL, "localhost/rows"),
        ({"cve_id": "CVE-2", "repo": PATCH_EVAL["repo"]}, "ghcr.io/anonymous2578-data/cve-2:latest"),
        ({"cve_id": "CVE-2", "work_dir": "/workspace/rows", "image_name": "rows:1"}, "rows:1"),
    ],
)
def test_each_form_of_a_patch_eval_task_names_its_image(tmp_path, row, image):
    lay(tmp_path / row["cve_id"] / "workspace", {"rows/rows.py": "", "vul-run.sh": "python3 rows.py"})
    [task], _ = read_manifest(lay(tmp_path, {"tasks": json.dumps(row)}) / "tasks", tmp_path, {})
    assert (task.job().image, task.job().project) == (image, "rows")


def test_a_patch_eval_task_gets_its_test_and_fails(tmp_path):
    (tree := tmp_path / "demo-2/workspace/rows").mkdir(parents=True)
    (tree / "rows.py").write_text("def first(rows):\n    return rows[0]\n")
    (tree.parent / "test.patch").write_bytes(make_diff({"test_rows.py": (None, b"import rows\nrows.first([])\n")}))
    (tree.parent / "vul-run.sh").write_text(
        "cd /workspace/rows\ngit apply /workspace/test.patch\npython3 test_rows.py\n"
    )
    job, benchmark = only_job(tmp_path, "tasks.json", json.dumps([PATCH_EVAL], indent=2))
    assert reproduced(job).own_frames[0].function == "first"
    assert json.loads(benchmark.predictions({"a": ""})) == {"cve": "a", "fix_patch": ""}


@pytest.mark.parametrize(
    "text",
    [VUL4J, "\ufeffTasks\r\n" + VUL4J.replace("vul_id", " VUL_ID").replace("\n", "\r\n") + ",,,,,\r\n"],
    ids=["clean", "saved"],
)
def test_a_vul4j_task_runs_its_test_offline(tmp_path, text):
    with pytest.raises(BadInput, match="vul4j checkout --id demo-3"):
        only_job(tmp_path, "tasks.csv", text)
    (tmp_path / "demo-3").mkdir()
    job, benchmark = only_job(tmp_path, "tasks.csv", text)
    assert (job.build, job.run) == ("mvn install -q --offline", "mvn test -Dtest=A#b,C#d -q --offline")
    [entry] = json.loads(benchmark.predictions({"a": "diff", "b": ""}))
    assert entry == {"vul_id": "a", "candidates": [{"name": "workbench", "diff": "diff"}]}


def test_a_vul4j_task_has_its_jdk_and_gradles_packages_and_not_the_real_fix(tmp_path, monkeypatch):
    text = "vul_id,compile_cmd,test_cmd,compliance_level\ndemo-3,./gradlew classes,./gradlew test,7.0\n"
    checkout = lay(tmp_path / "demo-3", {"src/A.java": "", "VUL4J/human_patch/A.java": "", ".git/HEAD": ""})
    put_first_on_path(monkeypatch, lay(tmp_path / "bin", {"javac": "#!/bin/sh\necho javac 17.0.2"}))
    with pytest.raises(BadInput, match="needs JDK 8"):
        only_job(tmp_path, "tasks.csv", text)
    lay(tmp_path / "bin", {"javac": "#!/bin/sh\necho javac 1.8.0_402 >&2"})
    with pytest.raises(BadInput, match=r"GRADLE_USER_HOME=.* vul4j compile"):
        only_job(tmp_path, "tasks.csv", text)
    before = contents(lay(checkout, {".gradle-home/a.jar": ""}))
    job, _ = only_job(tmp_path, "tasks.csv", text)
    assert job.build.startswith('export GRADLE_USER_HOME="$PWD/.gradle-home"; ./gradlew classes')
    assert contents(Path(job.src)).keys() == {"src/A.java", ".gradle-home/a.jar"}
    assert contents(checkout) == before


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("id:000003,sig:06,src:000000,op:havoc,rep:2", "id-000003-sig-06-src-000000-op-havoc-rep-2"),
        ("SIGSEGV.PC.55d1.INSTR.mov____(%rax),%edx.fuzz", "SIGSEGV.PC.55d1.INSTR.mov____-rax-edx"),
    ],
)
def test_a_fuzzers_file_names_a_task_that_runs(tmp_path, file, name):
    lay_out(tmp_path)
    (tmp_path / "testcase/poc.txt").rename(tmp_path / file)
    text = f'[[crash]]\nsrc = "query"\nbuild = "make"\nrun = "./query @@"\ninput = "{file}"\n'
    [task], _ = read_manifest(lay(tmp_path, {"list.toml": text}) / "list.toml", tmp_path, {})
    assert (task.name, reproduced(task.job()).own_frames[0].function) == (name, "hex_byte")


@given(st.sampled_from([json.dumps(SEC_BENCH), json.dumps([PATCH_EVAL]), VUL4J, '[[crash]]\nname = "a"']), st.data())
def test_a_damaged_manifest_is_read_or_named(tmp_path, text, data):
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 20))
    path = tmp_path / ("list.toml" if text.startswith("[[") else "list")
    path.write_bytes(text[:start].encode() + data.draw(st.binary(max_size=6)) + text[start + length :].encode())
    try:
        assert all("/" not in task.name for task in read_manifest(path, tmp_path, {})[0])
    except BadInput as error:
        assert path.name in str(error)


@pytest.mark.services
def test_a_task_goes_from_its_image_to_a_prediction(tmp_path, docker_image):
    lay_out(tmp_path / "root", "src/query")
    containers.add_image("docker.io/hwiwonlee/secb.eval.x86_64.query.demo-1:patch", tmp_path / "root")
    (tmp_path / "tasks.jsonl").write_text(json.dumps(SEC_BENCH))
    done = run(tmp_path, "batch", "tasks.jsonl", "--out", "out")
    assert done.returncode == 0, done.stdout
    assert "+++ b/query.c" in json.loads((tmp_path / "out/preds.json").read_text())["query.demo-1"]["model_patch"]
