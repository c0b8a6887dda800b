"""What goes wrong around a session ends in recovery or in a message."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.killed_work import Steering
from scripts.kills import kill_many
from tests.cli.conftest import COMMAND, JOB, QUERY, desk, new_desk, run  # noqa: F401
from tests.engine.driving import opened, run_to
from workbench import cache
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.runtime.scratch import LOCK
from workbench.runtime.wire import RunRequest
from workbench.runtime.workspace import Workspace
from workbench.skills.bank import open_bank
from workbench.stages.looks import names_in_scope
from workbench.stages.values import subject_of
from workbench_sessions.session import Session

STORED = Path(__file__).parents[1] / "formats/1/query.session"
DEMO = Job(src=str(QUERY), input=b"user=ada&note=50%2", build="make", run="./query @@")


def test_a_few_kills_lose_nothing():
    assert kill_many(3, seed=1, shares={Steering: 1}).total() == 3


@pytest.mark.parametrize("kilobytes", [8, 40, 400])
def test_a_full_disk_is_named(desk, workbench_home, kilobytes):  # noqa: F811
    small = ["--dev-bind", "/", "/", "--size", str(kilobytes << 10), "--tmpfs", workbench_home]
    done = run(desk, *small, COMMAND, "repair", *JOB, "--out", "out", command="bwrap")
    assert done.returncode in (2, 3) and ("No space left" in done.stderr or "disk is full" in done.stderr), done.stderr


@given(st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=8)), max_size=4), st.floats(0.5, 4))
def test_a_damaged_journal_opens_or_is_named_and_left_as_it_is(tmp_path, scribbles, kept):
    data = bytearray(STORED.read_bytes())
    for share, noise in scribbles:
        at = int(share**3 * len(data))  # the header and the first pages matter most
        data[at : at + len(noise)] = noise
    (path := tmp_path / "hurt.session").write_bytes(hurt := data[: int(kept * len(data))])
    try:
        with closing(Session.open(path)) as session:
            assert session.state.job.run
    except BadInput as error:
        assert "session" in str(error)
    assert path.read_bytes() == hurt


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"\xff" * 9, lambda _: b""])
def test_a_damaged_index_is_made_again(damage, own_cache):
    def found():
        return [hit.skill.name for hit in open_bank(None, remote=False).retrieve("text inputs")]

    whole = found()
    [index] = cache.cache_folder().iterdir()
    index.write_bytes(damage(index.read_bytes()))
    assert found() == whole != []


def test_two_workbenches_cannot_both_add_to_one_session():
    with opened(DEMO) as first, closing(Session.open(first.path)) as second:
        first.approve(Stage.REPRODUCE)
        with pytest.raises(BadInput, match="Another workbench"):
            second.approve(Stage.EXPLORE)
    with closing(Session.open(first.path)) as again:
        assert again.state.approved == (Stage.REPRODUCE,)


def kill_ours(word):
    """Among this process's own descendants."""
    waiting, killed = [os.getpid()], 0
    for pid in waiting:
        with suppress(OSError):
            waiting += [
                int(one)
                for task in Path(f"/proc/{pid}/task").iterdir()
                for one in (task / "children").read_text().split()
            ]
            if Path(f"/proc/{pid}/comm").read_text().strip() == word:
                os.kill(pid, signal.SIGKILL)
                killed += 1
    return killed


LOCKS_A_FOLDER = """#include <stdio.h>
#include <sys/stat.h>
int main(void)
{
    int letter = getchar();
    if (letter == 'd' || letter == '.')
        return chmod(letter == 'd' ? "out/deep" : ".", 0);
    if (!fopen("out/deep/file", "w"))
        return 0;
    return 100 / (letter - 'z') > 100;
}
"""


@pytest.mark.parametrize("whole", [False, True])
def test_a_run_that_locks_a_folder_does_not_make_later_runs_pass(tmp_path, whole):
    (tmp_path / "p.c").write_text(LOCKS_A_FOLDER)
    job = Job(src=str(tmp_path), input=b"z", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="mkdir -p out/deep && ./p")
    with opened(job) as session:
        program = subject_of(run_to(session, Stage.EXPLORE), session.lab).program
        for locking in (b"d", b"."):
            assert program.run(RunRequest(locking, whole=whole)).reply.status == 0
            assert program.run(RunRequest(b"z", whole=whole)).failure.kind == "division-by-zero"


def test_threads_that_ask_gdb_at_once_each_get_their_own_answer():
    with opened(DEMO) as session:
        state = run_to(session, Stage.EXPLORE)
        places = [frame.place for frame in state.failure.own_frames]
        names_in_scope(state, session.lab, places[0])
        with ThreadPoolExecutor(len(places)) as pool:
            together = list(pool.map(lambda place: names_in_scope(state, session.lab, place), places))
    with opened(DEMO) as session:
        state = run_to(session, Stage.EXPLORE)
        assert together == [names_in_scope(state, session.lab, place) for place in places]


def test_a_killed_runner_fork_server_or_gdb_changes_no_result():
    with opened(DEMO) as session:
        program = subject_of(run_to(session, Stage.CONTRAST), session.lab).program
        for word in ("query", "runner"):
            assert kill_ours(word)
            passing, failing = program.run(RunRequest(b"a=b")), program.run(RunRequest(DEMO.input))
            assert (passing.failure, failing.failure.kind) == (None, "heap-buffer-overflow")
        place = session.state.exploration.trigger
        names = names_in_scope(session.state, session.lab, place)
        assert kill_ours("gdb")
        assert names_in_scope(session.state, session.lab, place) == names
        assert names_in_scope(session.state, session.lab, session.state.failure.own_frames[1].place)


def test_the_cache_keeps_to_its_limit_and_clean_spares_what_is_in_use(tmp_path, own_cache, workbench_home, monkeypatch):
    for age, name in enumerate(("new", "old")):
        (folder := cache.cache_folder() / name).mkdir(parents=True)
        (folder / "file").write_bytes(bytes(100_000))
        os.utime(folder, (1000 - age, 1000 - age))
    monkeypatch.setattr(cache, "CACHE_BYTES", 150_000)
    cache.trim_cache()
    assert [path.name for path in cache.cache_folder().iterdir()] == ["new"]
    with opened(DEMO) as session, closing(Workspace(session.snapshot)) as live:
        (foreign := workbench_home / "scratch/foreign").mkdir()
        (left := workbench_home / "scratch/left").mkdir()
        (left / LOCK).touch()
        assert run(tmp_path, "clean").returncode == 0
        assert [path.exists() for path in (live.root, session.path, foreign)] == [True, True, True]
        assert [path.exists() for path in (left, folder.with_name("new"))] == [False, False]


def test_the_same_seed_and_budget_in_runs_give_the_same_result(desk):  # noqa: F811
    """Side by side, so that each has a busy machine, and each with its own order of hashes."""
    line = [COMMAND, "repair", *JOB, "--no-skills", "--seed=7", "--max-runs=4000"]
    both = [subprocess.Popen([*line, f"--out={out}"], cwd=desk, stdout=subprocess.DEVNULL) for out in "ab"]
    assert [one.wait() for one in both] == [0, 0]
    first, second = (json.loads((desk / out / "result.json").read_text()) | {"seconds": 0} for out in "ab")
    assert first == second
    assert (desk / "a/fix.patch").read_bytes() == (desk / "b/fix.patch").read_bytes()
