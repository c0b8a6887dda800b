"""Real workers on real crashes. A budget of a few runs keeps each short, and "unfinished" is a result too."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.cli.conftest import COMMAND, desk, new_desk, run  # noqa: F401
from tests.support import eventually

SHARED = 'src = "query"\nbuild = "make"\nrun = "./query @@"\n'


def manifest(desk, *names):  # noqa: F811
    crashes = "".join(f'[[crash]]\nname = "{name}"\ninput = "crash.txt"\n' for name in names)
    (desk / "list.toml").write_text(SHARED + crashes)


def test_a_second_run_goes_on_from_the_first(desk):  # noqa: F811
    manifest(desk, "one", "two")
    with (desk / "list.toml").open("a") as file:
        file.write('[[crash]]\nname = "late"\ninput = "late.txt"\n')
    first = run(desk, "batch", "list.toml", "--out", "out", "--max-runs", "30")
    assert (first.returncode, "2 unfinished, 1 bad-input" in first.stdout) == (1, True), first.stdout
    settled = desk / "out/one/result.json"
    settled.write_text(settled.read_text().replace('"unfinished"', '"no-patch"'))
    kept = (desk / "out/one/result.json").stat().st_mtime_ns
    (desk / "late.txt").write_text("a=%")
    second = run(desk, "batch", "list.toml", "--out", "out", "--max-runs", "30")
    assert sorted(re.findall(r"\] (\w+):", second.stdout)) == ["late", "two"]
    assert json.loads((desk / "out/summary.json").read_text())["counts"] == {"no-patch": 1, "unfinished": 2}
    assert (desk / "out/one/result.json").stat().st_mtime_ns == kept


def test_a_dask_worker_is_killed_and_no_result_is_lost_or_repeated(desk, tmp_path, monkeypatch):  # noqa: F811
    names = ["a", "b", "c"]
    manifest(desk, *names)
    with ExitStack() as stack:

        def started(*line, **options):
            process = stack.enter_context(subprocess.Popen(line, cwd=desk, text=True, **options))
            stack.callback(process.kill)
            return process

        def dask(name, *words):
            file = f"--scheduler-file={tmp_path}/scheduler.json"
            return started(sys.executable, "-m", f"distributed.cli.dask_{name}", file, "--host=127.0.0.1", *words)

        dask("scheduler", "--port=0", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        assert eventually(lambda: (file := tmp_path / "scheduler.json").exists() and file.read_text())
        with monkeypatch.context() as patch:
            workers = []
            for name in ("first", "second"):
                patch.setenv("WORKBENCH_HOME", str(tmp_path / name))
                workers.append(
                    dask("worker", "--nthreads=1", "--no-nanny", "--no-dashboard", f"--local-directory={tmp_path}")
                )
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        line = [COMMAND, "batch", "list.toml", "--out=out", "--max-runs=30", f"--scheduler={address}"]
        batch = started(*line, stdout=subprocess.PIPE)
        assert eventually(lambda: any((tmp_path / "first").glob("scratch/*/tree")))
        workers[0].kill()
        printed = batch.communicate()[0]
    assert sorted(re.findall(r"\] (\w+): unfinished", printed)) == names
    assert all((desk / "out" / name / "report.md").exists() for name in names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('sandbox = "none"\n[[crash]]\nname = "a"', "unknown field `sandbox`"),
        ('[[crash]]\nname = "../up"', "cannot name a folder"),
        ('[[crash]]\nname = "a"\n[[crash]]\nname = "a"', "cannot name a folder"),
        ("version = 2", "newer workbench"),
        ("", "lists no crash"),
        ('[[crash]]\nname = "a"\ninput = "absent"', "cannot be read"),
    ],
)
def test_a_manifest_that_cannot_be_used(tmp_path, text, cause):
    (tmp_path / "list.toml").write_text(text)
    done = run(tmp_path, "batch", "list.toml", "--out", "out")
    assert done.returncode and cause in done.stdout + done.stderr
