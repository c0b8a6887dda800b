"""Kill a working session at random moments, and check that nothing acknowledged is lost and nothing is left running.

    python -m scripts.kills [COUNT] [SEED]

A child steps, approves, corrects, undoes and writes notes on the first demo, and prints a line after each has returned.
"""

import contextlib
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from workbench.demos import list_demos
from workbench.facts.corrections import AddInput
from workbench.home import home
from workbench.runtime.scratch import swept_scratch
from workbench_sessions.journal import Pin
from workbench_sessions.session import Session

MOST_ACKNOWLEDGED, MOST_SECONDS = 8, 0.5  # before a kill
PATIENCE = 15


def work(path: Path, seed: str) -> None:
    chance, session = random.Random(seed), Session.open(path)
    while not (state := session.state).finished:
        roll = chance.random()
        if roll < 0.1:
            session.approve(state.stage)
        elif roll < 0.2:
            session.note("", state.stage, f"note {roll}", Pin())
        elif roll < 0.24:
            session.undo()
        elif roll < 0.26 and state.contrast.variants:
            session.correct(AddInput(data=b"a=%d" % chance.randrange(100)))
        else:
            session.step()
        print(len(session.entries), repr(session.entries[-1].time), flush=True)
    session.close()


def kill_one(path: Path, chance: random.Random) -> tuple[bool, Session]:
    """Whether the kill found it still at work, and the session as it then opens."""
    line = [sys.executable, "-m", "scripts.kills", "work", str(path), str(chance.random())]
    with subprocess.Popen(line, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        said = [child.stdout.readline() for _ in range(chance.randint(1, MOST_ACKNOWLEDGED))]
        time.sleep(MOST_SECONDS * chance.random() ** 3)
        child.kill()
        said += child.stdout.readlines()
    assert child.returncode in (0, -9), "the session failed by itself"
    with contextlib.closing(Session.open(path)) as session:
        for count, when in (line.split() for line in said if line.endswith("\n")):
            assert repr(session.entries[int(count) - 1].time) == when, "an acknowledged entry is lost"
    deadline = time.monotonic() + PATIENCE
    while left := _running():
        assert time.monotonic() < deadline, f"still running: {left}"
        time.sleep(0.05)
    return child.returncode != 0, session


def kill_many(count: int, seed: int) -> Counter[str]:
    """The kills by the stage that they fell in, and the repairs that came through them."""
    chance, seen, path = random.Random(seed), Counter[str](), None
    while count:
        if not path:
            with contextlib.closing(Session.create(replace(list_demos()[0].job(), test=""))) as session:
                path = session.path
        killed, session = kill_one(path, chance)
        seen[session.state.stage] += killed
        count -= killed
        if session.state.finished:
            assert session.state.accepted, session.state.note
            seen["repaired"], path = seen["repaired"] + 1, None
    with swept_scratch() as scratch:
        assert not list(scratch.glob("tmp*")), "a scratch folder has stayed"
    return seen


def _running() -> list[bytes]:
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(path.read_bytes())
    return [line for line in lines if bytes(home() / "scratch") in line]


if __name__ == "__main__":
    if sys.argv[1:2] == ["work"]:
        work(Path(sys.argv[2]), sys.argv[3])
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["WORKBENCH_HOME"] = folder
            print(dict(kill_many(*[*map(int, sys.argv[1:]), *(200, 0)[len(sys.argv) - 1 :]])))
