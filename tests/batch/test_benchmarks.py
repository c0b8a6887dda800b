"""Task files with the benchmarks' fields, around the workbench's own programs."""

import json
import shutil
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import containers
from tests.cli.conftest import QUERY, run
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench_sessions.batch.manifest import read_manifest
from workbench_sessions.session import Session

SEC_BENCH = {
    "instance_id": "query.demo-1",
    "work_dir": "/src/query",
    "build_sh": "#!/bin/bash -eu\ncd $SRC/query\nmake\ncp /src/query/query $OUT/tool\n",
    "secb_sh": 'build() {\n  compile\n}\n\nrepro() {\n  echo "/testcase/"\n  /out/tool \\\n  "/testcase/poc.txt"\n}\n',
    "sanitizer_report": "",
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
