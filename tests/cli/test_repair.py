"""The whole path, through the installed command."""

import json
import shutil
import signal
import subprocess
from types import SimpleNamespace

import jsonschema
import pytest

from tests.cli.conftest import COMMAND, JOB, QUERY, UNHURRIED, build_and_run, run
from tests.support import commit_all, contents, eventually, git, processes_with
from workbench import owned
from workbench.diffs import make_diff, normalise
from workbench.handover.names import TESTS

FIXES = {
    "guests": 'name = ?", (name,))',
    "prefs": "key === '__proto__'",
    "labels": "if end > len(text) {",
    "stock": "catch (NumberFormatException cause) {\n+            throw new StockException(",
}
CALL = b"            c = hex_byte("


def guard(condition):
    old = (QUERY / "query.c").read_bytes()
    return make_diff({"query.c": (old, old.replace(CALL, b"if (%s)\ngoto fail;\n%s" % (condition, CALL)))})


def result_in(folder):
    return json.loads((folder / "out/result.json").read_text())


@pytest.fixture(scope="module")
def repaired(new_desk):
    """From a piped report alone: the tree, the input and the commands are all guessed."""
    desk = new_desk()
    commit_all(desk / "query")
    report = "$ ./query crash.txt\n" + (desk / "report.txt").read_text()
    done = run(desk, "repair", "--out", "out", "--branch", "fix", *UNHURRIED, stdin=report)
    assert done.returncode == 0, done.stdout + done.stderr
    return SimpleNamespace(desk=desk, printed=done.stdout, skills=run(desk, "skills").stdout)


def test_the_result_puts_the_fix_in_the_caller(repaired):
    result = result_in(repaired.desk)
    jsonschema.validate(result, json.loads(run(repaired.desk, "schema", "result").stdout))
    assert (result["status"], result["trigger"]["function"]) == ("accepted", "hex_byte")
    assert result["candidates"][0]["function"] == "read_word"
    assert 0 < result["runs_to_patch"] <= result["runs"]
    assert "Guessed --run: ./query @@" in repaired.printed
    assert "experiences" in repaired.skills


def test_the_tree_is_unchanged_and_the_branch_has_the_patch(repaired):
    assert git(repaired.desk / "query", "status", "--short", "--ignored") == b""
    assert git(repaired.desk / "query", "diff", "--name-only", "HEAD", "fix").split() == [
        b"query.c",
        b"tests/hex-byte-heap-buffer-overflow-input.txt",
        b"tests/hex-byte-heap-buffer-overflow.sh",
    ]


def test_the_patch_is_right_at_the_boundary(repaired, tmp_path):
    tree = shutil.copytree(QUERY, tmp_path / "tree")
    git(tree, "apply", repaired.desk / "out/fix.patch")
    for text, expected in {"a=%": "malformed query\n", "a=%4": "malformed query\n", "a=%41": "a: A\n"}.items():
        (tmp_path / "input").write_text(text)
        done = build_and_run(tree, tmp_path / "built", tmp_path / "input")
        assert (done.stdout, done.stderr) == (expected, "")


def test_the_regression_test_works_without_the_workbench(repaired, tmp_path):
    tree = shutil.copytree(QUERY, tmp_path / "tree")

    def status(*options):
        return subprocess.run(["sh", repaired.desk / "out/regression-test.sh", *options], cwd=tree).returncode

    assert (status(), status("--build")) == (2, 1)
    git(tree, "apply", repaired.desk / "out/fix.patch")
    assert status("--build") == 0


@pytest.mark.parametrize("name", FIXES)
def test_the_demo_of_each_other_language_is_repaired(tmp_path, name):
    assert run(tmp_path, "demo", name, "--out", "out").returncode == 0
    written = set(contents(tmp_path / "out"))
    assert {"fix.patch", "report.md", "report.html"} <= written
    assert written & set(TESTS.values())
    assert FIXES[name] in (tmp_path / "out/fix.patch").read_text()


def test_verify_accepts_a_right_commit(desk):
    tree = desk / "query"
    commit_all(tree)
    subprocess.run(["git", "apply"], input=guard(b"in->size - in->pos < 3"), cwd=tree, check=True)
    commit = commit_all(tree)
    git(tree, "checkout", "-q", "HEAD^")
    done = run(desk, "verify", *JOB, "--patch", commit, "--out", "out", "--events")
    *steps, last = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, steps[0]["stage"], last["status"]) == (0, "reproduce", "accepted")
    assert "query/query.c:26: error: heap-buffer-overflow in hex_byte" in done.stderr
    assert normalise(tree, (desk / "out/fix.patch").read_bytes()) == guard(b"in->size - in->pos < 3")


def test_verify_rejects_a_weak_patch_with_a_witness_that_can_be_rerun(desk, tmp_path):
    (desk / "weak.patch").write_bytes(guard(b"in->size - in->pos == 2").replace(b"\n", b"\r\n"))
    owned.write(desk / "out", {"fix.patch": b"from an earlier run"})
    done = run(desk, "verify", "report.txt", *JOB, "--patch", "weak.patch", "--out", "out")
    result = result_in(desk)
    assert (done.returncode, result["status"], (desk / "out/fix.patch").exists()) == (1, "rejected", False)
    [witness] = [gate["witness"] for gate in result["gates"] if gate["verdict"] == "rejected"]
    subprocess.run(["git", "apply"], input=guard(b"in->size - in->pos == 2"), cwd=desk / "query", check=True)
    assert "heap-buffer-overflow" in build_and_run(desk / "query", tmp_path, desk / "out" / witness["input"]).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_result_and_nothing_else(desk, workbench_home, number):
    nap = f"sleep 400.{number}{id(desk)}"
    (desk / "query/slow.sh").write_text(nap)

    def interrupt(*words):
        # A shell's background jobs ignore SIGINT, and would pass that on.
        line = [COMMAND, *words, "--out", "out"]
        with subprocess.Popen(line, cwd=desk, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
            is_building = eventually(lambda: nap in processes_with(nap))
            process.send_signal(number)
        assert (is_building, process.returncode, result_in(desk)["status"]) == (True, 128 + number, "unfinished")
        assert eventually(lambda: not processes_with(nap))
        assert not [path for path in (workbench_home / "scratch").iterdir() if path.is_dir()]

    interrupt("repair", *JOB, "--build", "sh slow.sh")
    interrupt("resume")
