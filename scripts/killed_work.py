"""The kinds of work that `scripts.kills` kills, and what must hold after each kill."""

import os
import random
import shutil
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import msgspec
from msgspec.structs import replace

from tests.scripted import KEY, Scripted, call, calls
from tests.support import UNREACHED_BUDGET, commit_all, contents
from tests.toolchains.trees import lay
from workbench.diffs import make_diff
from workbench.facts.corrections import AddInput
from workbench.facts.job import Job
from workbench.facts.model import Call
from workbench.facts.state import State
from workbench.handover.apply import apply_to_tree
from workbench.stages.since import since
from workbench_sessions.journal import Pin
from workbench_sessions.session import Session

Say = Callable[[Any], None]
Task = Callable[[Say], None]
COPY = "    memcpy(kept, name, length + 1);\n"
CHECK = "    if (length >= sizeof kept)\n        return -1;\n"
PROGRAM = f"""#include <stdio.h>
#include <string.h>
static int greet(const char *name)
{{
    char kept[8];
    size_t length = strlen(name);
{COPY}    return printf("hello %s\\n", kept);
}}
int main(void)
{{
    char line[64] = "";
    if (scanf("%63s", line) == 1 && greet(line) < 0) {{
        puts("too long");
        return 1;
    }}
    return 0;
}}
"""
MENDED = PROGRAM.replace(COPY, CHECK + COPY)
CRASH = "far-too-long"
BUILD = "$CC $CFLAGS -o names names.c $LDFLAGS"
MAX_RUNS = 10_000
LOOKS = 12  # requests of the scripted model before its patch


class Work(ABC):
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.tree = lay(folder / "tree", {"names.c": PROGRAM})
        self.job = Job(src=str(self.tree), input=CRASH.encode(), build=BUILD, run="./names", max_runs=MAX_RUNS)
        self.job = replace(self.job, budget=UNREACHED_BUDGET, use_skills=False, use_model=False)
        self.seen = Counter[str]()
        self.prepare(stack)

    @abstractmethod
    def prepare(self, stack: ExitStack) -> None: ...

    @abstractmethod
    def task(self, chance: random.Random) -> Task:
        """What the next child is to do."""

    @abstractmethod
    def moment(self, chance: random.Random) -> tuple[int, float]:
        """When to kill: after so many words, and then so many seconds."""

    @abstractmethod
    def check(self, said: list[Any]) -> None: ...

    @abstractmethod
    def check_end(self) -> None:
        """After all the kills, the work can still be finished."""

    def summary(self) -> str:
        return ", ".join(f"{name} {count}" for name, count in self.seen.items())


class Steering(Work):
    """Steps, approvals, notes, corrections and undoing. Each child resumes the session that the last one left."""

    def prepare(self, stack: ExitStack) -> None:
        self._begin()

    def _begin(self) -> None:
        with closing(Session.create(self.job)) as session:
            self.path = session.path

    def task(self, chance: random.Random) -> Task:
        return partial(_steer, self.path, chance.random())

    def moment(self, chance: random.Random) -> tuple[int, float]:
        return chance.randint(0, 2), 0.3 * chance.random() ** 3

    def check(self, said: list[Any]) -> None:
        state = self.reopened(said)
        self.seen[state.stage] += 1
        if state.finished:
            self.check_repaired(state)
            self._begin()

    def reopened(self, said: list[Any]) -> State:
        with closing(Session.open(self.path)) as session:
            for count, when in said:
                assert session.entries[count - 1].time == when, "an acknowledged entry is lost"
        return session.state

    def check_end(self) -> None:
        with closing(Session.open(self.path)) as session:
            self.check_repaired(session.finish())

    def check_repaired(self, state: State) -> None:
        assert state.accepted, state.note


def _steer(path: Path, seed: float, say: Say) -> None:
    chance = random.Random(seed)
    with closing(Session.open(path)) as session:
        while not (state := session.state).finished:
            roll = chance.random()
            if roll < 0.15:
                session.approve(state.stage)
            elif roll < 0.3:
                session.note("", state.stage, f"note {roll}", Pin())
            elif roll < 0.34:
                session.undo()
            elif roll < 0.36 and state.contrast.variants:
                session.correct(AddInput(data=b"a%d" % chance.randrange(100)))
            else:
                session.step()
            say((len(session.entries), session.entries[-1].time))


class Agent(Steering):
    """The agent's loop, with a scripted model that looks around for long and then submits the right patch."""

    def prepare(self, stack: ExitStack) -> None:
        server = stack.enter_context(Scripted())
        server.handle_error = lambda *_: None  # its client is killed on purpose
        server.script["repair"] = [_reply] * 100_000
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        chosen = {"WORKBENCH_MODEL": "parrot", "OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY}
        stack.enter_context(mock.patch.dict(os.environ, chosen))
        with closing(Session.create(replace(self.job, use_model=True))) as session:
            while not _calls_in(session.state):
                session.step()
        self.path = session.path
        self._prepared = self.path.read_bytes()

    def task(self, chance: random.Random) -> Task:
        return partial(_step_on, self.path)

    def moment(self, chance: random.Random) -> tuple[int, float]:
        return chance.randint(0, 1), 0.1 * chance.random() ** 3

    def check(self, said: list[Any]) -> None:
        """The gates are slow, and are killed in Steering. So once the patch is submitted, the loop begins again."""
        state = self.reopened(said)
        if any(one.tool == "submit" and one.result for one in _calls_in(state)):
            _check_calls(state)
            self.seen["at its end"] += 1
            self.path.write_bytes(self._prepared)
        else:
            self.seen["before or in a call" if state.exchanges[-1].next_call else "before or in a request"] += 1

    def check_repaired(self, state: State) -> None:
        assert state.accepted and state.accepted.proposer == "model", state.note
        _check_calls(state)


def _calls_in(state: State) -> list[Call]:
    return [one for exchange in state.exchanges if exchange.conversation == "repair" for one in exchange.calls]


def _check_calls(state: State) -> None:
    made = _calls_in(state)
    assert len(made) == 4 * LOOKS + 1, "a call was lost, or made twice"
    assert not any(one.is_wasted or one.result is None for one in made)


def _reply(request: dict[str, Any]) -> Any:
    """It goes by the conversation alone, so a request that is sent again gets the same answer."""
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    if turn >= LOOKS:
        edit = {"file": "names.c", "find": COPY, "replace": CHECK + COPY}
        return call("submit", summary="Refuse a long name", edits=[edit])
    return calls(
        ("read", {"file": "names.c", "first": turn + 1}),
        ("search", {"text": "kept", "skip": turn}),
        ("run", {"inputs": ["a" * (turn + 1)]}),
        ("search", {"text": "name", "skip": turn}),
    )


def _step_on(path: Path, say: Say) -> None:
    with closing(Session.open(path)) as session:
        while not session.state.finished:
            session.step()
            say((len(session.entries), session.entries[-1].time))


class Applying(Work):
    """A patch that changes, adds and deletes files. Each is whole after a kill, and applying again ends the job."""

    def prepare(self, stack: ExitStack) -> None:
        self.old = {"names.c": PROGRAM, "NEWS": "1.0\n" * 999, "TODO": "long names\n", "README": "names\n"}
        self.new = {"names.c": MENDED, "NEWS": "1.1\n", "notes/limits": "seven letters\n", "README": "names\n"}
        lay(self.tree, self.old)
        sides = {file: (self.old.get(file), self.new.get(file)) for file in self.old | self.new}
        diff = make_diff({file: (old and old.encode(), new and new.encode()) for file, (old, new) in sides.items()})
        with closing(Session.create(replace(self.job, patch=diff))) as session:
            self.state = session.finish()
        self.seconds = 0.0

    def task(self, chance: random.Random) -> Task:
        shutil.rmtree(self.tree)
        lay(self.tree, self.old)
        return partial(_apply, msgspec.msgpack.encode(self.state))

    def moment(self, chance: random.Random) -> tuple[int, float]:
        return 1, 1.5 * self.seconds * chance.random()

    def check(self, said: list[Any]) -> None:
        found = {file: data.decode() for file, data in contents(self.tree).items()}
        files = self.old | self.new
        for file in files:
            assert found.get(file) in (self.old.get(file), self.new.get(file)), f"{file} is neither old nor new"
        if "applied" in said:
            assert found == self.new, "an acknowledged patch is lost"
        named = {file: text for file, text in found.items() if file in files}
        self.seen["untouched" if named == self.old else "applied" if named == self.new else "half applied"] += 1
        if named != self.new:
            started = time.monotonic()
            apply_to_tree(self.state)
            self.seconds = time.monotonic() - started
            assert {file: data.decode() for file, data in contents(self.tree).items()} == self.new

    def check_end(self) -> None:
        assert self.state.accepted


def _apply(packed: bytes, say: Say) -> None:
    state = msgspec.msgpack.decode(packed, type=State)
    say("applying")
    apply_to_tree(state)
    say("applied")


class Searching(Work):
    """The search of `workbench since`, from a session that has its trigger. The repository must stay as it is."""

    def prepare(self, stack: ExitStack) -> None:
        commit_all(lay(self.tree, {"names.c": MENDED}))
        self.first_bad = commit_all(lay(self.tree, {"names.c": PROGRAM}))
        commit_all(lay(self.tree, {"README": "names\n"}))
        self.before = contents(self.tree)
        with closing(Session.create(self.job)) as session:
            while not session.state.exploration.trigger:
                session.step()
        self.path = session.path

    def task(self, chance: random.Random) -> Task:
        return partial(_since, self.path)

    def moment(self, chance: random.Random) -> tuple[int, float]:
        return chance.choice([0, 0, 1, 1, 1, 2, 3]), 0.5 * chance.random() ** 2

    def check(self, said: list[Any]) -> None:
        assert contents(self.tree) == self.before, "the repository has changed"
        self.seen[f"after {len(said)} progress lines"] += 1

    def check_end(self) -> None:
        said: list[str] = []
        _since(self.path, said.append)
        assert said[-1] == self.first_bad


def _since(path: Path, say: Say) -> None:
    with closing(Session.open(path)) as session:
        session.on_progress = say
        found = since(session.state, session.lab, UNREACHED_BUDGET).first_bad
    say(found and found.commit.id)
