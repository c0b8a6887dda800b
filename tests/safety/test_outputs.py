"""The workbench deletes or overwrites only what it wrote. Each test plants a marked file where output goes."""

import asyncio
import itertools
import json
import multiprocessing
import os
import shlex
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.cli.conftest import run
from tests.handover.conftest import finished  # noqa: F401
from tests.support import commit_all, contents
from workbench import api, cache, owned
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.facts.state import State
from workbench.handover.files import write_handover
from workbench.handover.folder import replacing_results
from workbench.handover.portable import handed_patch
from workbench_sessions.pairing.link import Door
from workbench_sessions.session import Session
from workbench_sessions.shelf import recent_sessions

MARK = b"the user's own work"
UNRELATED = ("regression-inputs.csv", "witness-2019-notes.txt", "notes.md", ".lock", ".fix.patch.partial")
BUGGY = b"import sys\n\n\ndef value(line):\n    return line.split('=')[1]\n\n\nprint(value(sys.stdin.read()))\n"
FIXED = BUGGY.replace(b"    return", b"    if '=' not in line:\n        return ''\n    return")
JOB = ("--src", "src", "--input", "crash.txt", "--run", "python3 kv.py", "--max-runs", "6000", "--no-skills")
MANIFEST = 'src = "src"\nrun = "python3 kv.py"\n[[crash]]\ninput = "crash.txt"\n'


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(MARK)


def marked(folder):
    return {name for name, data in contents(folder).items() if data == MARK}


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/kv.py").write_bytes(BUGGY)
    (tmp_path / "crash.txt").write_text("key")
    (tmp_path / "good.patch").write_bytes(make_diff({"kv.py": (BUGGY, FIXED)}))
    (tmp_path / "crashes.toml").write_text(MANIFEST)
    return tmp_path


@pytest.fixture
def accepted(finished, tmp_path):  # noqa: F811
    return finished(tmp_path)


def without_a_patch(state):
    return replace(state, patches=state.patches[:1])


def hand_over(state, out):
    with replacing_results(out, lambda: state):
        write_handover(state, None, out)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("repair", *JOB, "--out", "out"), "report.md"),
        (("repair", *JOB, "--out", "out"), "witness-2.txt"),
        (("repair", *JOB, "--out", "out"), "result.json"),
        (("verify", *JOB, "--patch", "good.patch", "--out", "out"), "fix.patch"),
        (("demo", "--out", "out"), "regression-test.sh"),
        (("batch", "crashes.toml", "--out", "out"), "summary.json"),
        (("batch", "crashes.toml", "--out", "out"), "crash/regression-input.txt"),
        (("trace", "--src", "src", "--patch", "good.patch", "--pairs", "out/pairs.jsonl"), "pairs.jsonl"),
    ],
)
def test_a_file_in_the_way_is_named_before_any_work(desk, command, name):
    plant(desk / "out", name)
    done = run(desk, *command)
    assert (done.returncode, f"out/{name} is in the way" in done.stderr) == (2, True), done.stderr
    assert (contents(desk / "out"), recent_sessions()) == ({name: MARK}, [])


def test_resume_and_the_library_refuse_it_too(desk):
    plant(desk / "out", "report.html")
    with pytest.raises(BadInput, match=r"report\.html is in the way"):
        api.repair(desk / "src", input=b"key", run="python3 kv.py", out=desk / "out")
    with closing(Session.create(Job(src=str(desk / "src"), input=b"key", run="python3 kv.py"))):
        pass
    assert "report.html is in the way" in run(desk, "resume", "--out", "out").stderr
    assert contents(desk / "out") == {"report.html": MARK}


def test_a_verdict_in_a_subfolder_of_a_repository_from_start_to_end(desk):
    commit_all(desk)
    out = desk / "out"
    plant(out, *UNRELATED)
    done = run(desk, "verify", *JOB, "--patch", "good.patch", "--out", "out")
    assert done.returncode == 0, done.stdout
    first = contents(out)
    for mistake in (("--bugdet", "5"), ("--input", "gone"), ("--branch", "-")):
        assert run(desk, "repair", *JOB, *mistake, "--out", "out").returncode == 2
        assert contents(out) == first

    [command] = [line.partition(": ")[2] for line in done.stdout.splitlines() if line.startswith("To apply it")]
    subprocess.run(shlex.split(command), check=True)
    assert (desk / "src/kv.py").read_bytes() == FIXED
    assert run(desk, "resume", "--out", "out").returncode == 0
    assert contents(out)["test_workbench_regression.py"] == first["test_workbench_regression.py"]

    (desk / "src/kv.py").write_bytes(BUGGY + b"print([][0])\n")
    piped = run(desk, "verify", *JOB, "--patch", "-", "--out", "out", stdin=first["fix.patch"].decode())
    assert (piped.returncode, (out / "fix.patch").exists()) == (1, False), piped.stdout
    assert first["fix.patch"] in contents(out).values()
    assert marked(out) == set(UNRELATED)


def test_own_results_are_replaced_and_nothing_else(accepted, tmp_path):
    out = tmp_path / "out"
    plant(out, *UNRELATED)
    hand_over(accepted, out)
    hand_over(without_a_patch(accepted), out)
    ours = {"result.json", "result.sarif", "report.md", "report.html", "witness-1.bin", owned.LEDGER}
    assert (owned.written_in(out), set(contents(out)) - ours, marked(out)) == (ours, set(UNRELATED), set(UNRELATED))


def test_an_own_file_that_was_edited_is_the_users(accepted, tmp_path):
    hand_over(accepted, tmp_path)
    plant(tmp_path, "fix.patch")
    before = contents(tmp_path)
    with pytest.raises(BadInput, match=r"fix\.patch is in the way: it has been edited"):
        hand_over(without_a_patch(accepted), tmp_path)
    assert contents(tmp_path) == before
    assert "fix.patch" in owned.written_in(tmp_path)


def test_nothing_is_written_through_a_link(accepted, tmp_path):
    (tmp_path / "report.md").symlink_to("elsewhere")
    with pytest.raises(BadInput, match="in the way"):
        hand_over(accepted, tmp_path)


def test_an_old_patch_is_out_of_sight_as_soon_as_a_run_begins(accepted, tmp_path):
    hand_over(accepted, tmp_path)
    with replacing_results(tmp_path, lambda: State(job=accepted.job)):
        assert not (tmp_path / "fix.patch").exists()
    assert (tmp_path / "earlier-1/fix.patch").read_bytes() == handed_patch(accepted)
    assert "earlier-1" in owned.written_in(tmp_path)


def test_a_witness_that_is_the_next_input_is_kept(accepted, tmp_path):
    hand_over(without_a_patch(accepted), tmp_path)
    witness = (tmp_path / "witness-1.bin").read_bytes()
    hand_over(replace(accepted, job=replace(accepted.job, input=witness), patches=()), tmp_path)
    assert (tmp_path / "earlier-1/witness-1.bin").read_bytes() == witness


def test_a_regression_test_lasts_as_long_as_its_patch(accepted, tmp_path):
    hand_over(accepted, tmp_path)
    owned.write(tmp_path, {"regression-test.sh": b"test", "regression-input.bin": b"input"})
    hand_over(accepted, tmp_path)
    assert (tmp_path / "regression-test.sh").read_bytes() == b"test"
    assert "kept from an earlier hand-over" in (tmp_path / "report.md").read_text()
    write_handover(without_a_patch(accepted), None, tmp_path)
    assert not list(tmp_path.glob("regression*"))


def test_results_without_a_ledger_are_moved_aside(accepted, tmp_path):
    hand_over(accepted, tmp_path)
    (tmp_path / owned.LEDGER).unlink()
    plant(tmp_path, "report.md", "notes.md")
    hand_over(without_a_patch(accepted), tmp_path)
    assert marked(tmp_path) == {"earlier-1/report.md", "notes.md"}
    assert [path.parent.name for path in tmp_path.rglob("fix.patch")] == ["earlier-1"]


@pytest.mark.parametrize("damage", [b"", b"\xff", b"[1]", b'{"../x": [], "..": []}'])
def test_a_damaged_ledger_claims_nothing(tmp_path, damage):
    (tmp_path / owned.LEDGER).write_bytes(damage)
    assert owned.written_in(tmp_path) == owned.written_in(tmp_path / "gone") == set()


def hand_over_until_killed(state, out, moves):
    count = itertools.count()

    def dying(move):
        return lambda *paths: os._exit(9) if next(count) == moves else move(*paths)

    Path.replace, Path.rename = dying(Path.replace), dying(Path.rename)
    hand_over(state, out)


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_kill_at_any_point_leaves_nothing_that_looks_foreign(accepted, tmp_path, has_ledger):
    hand_over(accepted, first := tmp_path / "first")
    if not has_ledger:
        (first / owned.LEDGER).unlink()
    for moves in itertools.count():
        out = shutil.copytree(first, tmp_path / str(moves))
        arguments = without_a_patch(accepted), out, moves
        child = multiprocessing.get_context("fork").Process(target=hand_over_until_killed, args=arguments)
        child.start()
        child.join()
        hand_over(accepted, out)
        assert {path.name for path in out.iterdir()} == owned.written_in(out)
        if child.exitcode != 9:
            break
    assert (child.exitcode, moves > 10) == (0, True)


def test_a_batch_goes_on_in_a_folder_without_a_ledger(desk, accepted):
    out = desk / "out"
    hand_over(accepted, out / "crash")
    plant(out, *UNRELATED, ".trees/mine")
    (out / "summary.json").write_text(old := json.dumps({"version": 1, "counts": {}, "crashes": []}))
    for _ in range(2):
        assert run(desk, "batch", "crashes.toml", "--out", "out").returncode == 0
    assert [path.read_text() for path in out.glob("earlier-*/*.json")] == [old]
    assert marked(out) == {*UNRELATED, ".trees/mine"}


def test_pairs_replace_their_own_file_and_can_be_piped(desk):
    trace = ("trace", "--src", "src", "--patch", "good.patch", "--pairs")
    errors = [run(desk, *trace, "pairs.jsonl").stderr for _ in range(2)]
    assert errors == ["", ""]
    assert (desk / "pairs.jsonl").read_text().splitlines()[0] in run(desk, *trace, "/dev/stdout").stdout


def test_exported_skills_replace_nothing(tmp_path, workbench_home):
    (workbench_home / "skills/corrections").mkdir(parents=True)
    for name in ("file", "link", "new"):
        (workbench_home / f"skills/corrections/{name}.md").write_text(f'+++\ntitle = "{name}"\n+++\n{name}')
    plant(tmp_path, "corrections/file.md")
    (tmp_path / "corrections/link.md").symlink_to("gone")
    assert "Copied 1 of 3" in run(tmp_path, "skills", "export", ".").stdout
    assert (marked(tmp_path), (tmp_path / "corrections/link.md").is_symlink()) == ({"corrections/file.md"}, True)


def test_clean_spares_a_cache_that_is_not_its_own(tmp_path, own_cache, workbench_home):
    plant(workbench_home, "cache/pip/wheel", "cache/vectors-1")
    plant(cache.cache_folder(), "entry")
    assert run(tmp_path, "clean").returncode == 0
    assert marked(workbench_home) == {"cache/pip/wheel", "cache/vectors-1"}


async def test_only_its_own_socket_is_removed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("socket")
    door = Door(lambda _hello, _link: asyncio.sleep(0))
    await door.open(path)
    door.close()
    await door.open(path)
    path.unlink()
    plant(tmp_path, "socket")
    door.close()
    with pytest.raises(BadInput, match="there already"):
        await door.open(path)
    assert marked(tmp_path) == {"socket"}
