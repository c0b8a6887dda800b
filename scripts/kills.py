"""Kill the workbench at random moments. Nothing acknowledged may be lost, and nothing may be left running.

    python -m scripts.kills [COUNT] [SEED]

A child does one of four kinds of work on a tiny program, and sends word after each part has returned. Children are
forked with their imports done and start from prepared sessions, so that a kill costs a fraction of a second.
"""

import contextlib
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from scripts.killed_work import Agent, Applying, Say, Searching, Steering, Work
from tests.support import eventually, processes_with
from workbench.home import home
from workbench.runtime.scratch import swept_scratch

# Out of twenty kills. The dearer a kind is to start, the fewer it gets.
SHARES: dict[type[Work], int] = {Steering: 3, Agent: 5, Applying: 11, Searching: 1}
_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload(["scripts.killed_work", "workbench.stages.step", "workbench.stages.correct", "openai"])


def kill_many(count: int, seed: int, shares: dict[type[Work], int] = SHARES) -> Counter[str]:
    """The kills by the work that they fell in. One that comes after the work has ended is checked, but not counted."""
    chance = random.Random(seed)
    seen = Counter[str]()
    for kind, share in shares.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
            work = kind(Path(folder), stack)
            while seen[kind.__name__] < count * share / sum(shares.values()):
                seen[kind.__name__] += _kill_one(work, chance)
            work.check_end()
        print(f"{kind.__name__}: {seen[kind.__name__]} kills. {work.summary()}", flush=True)
    with swept_scratch() as scratch:
        assert not list(scratch.glob("tmp*")), "a scratch folder has stayed"
    return seen


def _kill_one(work: Work, chance: random.Random) -> bool:
    """Whether the kill found it still at work."""
    ours, theirs = _FORKING.Pipe(duplex=False)
    child = _FORKING.Process(target=_child, args=(work.task(chance), theirs, dict(os.environ)))
    child.start()
    theirs.close()
    said: list[Any] = []
    words, seconds = work.moment(chance)
    with ours:
        ours.recv()  # it has begun
        with contextlib.suppress(EOFError):
            while len(said) < words:
                said.append(ours.recv())
        time.sleep(seconds)
        child.kill()
        child.join()
        with contextlib.suppress(EOFError):
            while True:
                said.append(ours.recv())
    assert child.exitcode in (0, -signal.SIGKILL), "the work failed by itself"
    scratch = str(home() / "scratch")
    assert eventually(lambda: not processes_with(scratch)), f"still running: {processes_with(scratch)}"
    work.check([word for word in said if word is not None])
    return None not in said


def _child(task: Callable[[Say], None], pipe: Connection, environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)
    pipe.send("begun")
    task(pipe.send)
    pipe.send(None)


def main(count: int = 1000, seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORKBENCH_HOME"] = folder
        print(f"{kill_many(count, seed).total():,} kills, and nothing was lost.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
