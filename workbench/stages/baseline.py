"""How the unpatched program behaves: what every patch is compared with."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.facts.failure import Failure
from workbench.facts.state import State
from workbench.lab.lab import Lab
from workbench.lab.run import Run
from workbench.lab.wire import Ask, Reply
from workbench.stages.signature import Signature, signature_of

LEAST_SEARCH_TIMEOUT = 0.1
SEARCH_TIMEOUT_FACTOR = 15  # times the reported input's run


class Baseline:
    def __init__(self, state: State, lab: Lab) -> None:
        assert state.reproduction
        self.program, self.signature = lab.program(state), signature_of(state, lab)
        self._input = state.reproduction.input
        self._runs: dict[tuple[bytes, bool], Run] = {}
        setting, hang = lab.setting(state), self.signature.failure.kind == "hang"
        ask = Ask(self._input, leaks=self.signature.is_leak, seconds=0.3 if hang else 0)
        self.crash = self.program.run(ask)
        if not self.crash.reply.served or self.signature.outcome(self.crash) != "fails":
            setting.serve = False
            self.crash = self.program.run(ask)
        usual = self.program.run(replace(ask, data=b"")).reply.seconds if hang else self.crash.reply.seconds
        self.search_timeout = min(setting.timeout, max(LEAST_SEARCH_TIMEOUT, SEARCH_TIMEOUT_FACTOR * usual))
        self.failing_seconds = self.search_timeout if hang else max(usual, 1e-4)

    def quick(self, data: bytes, choices: tuple[int, ...] = ()) -> Ask:
        """A run for a search: forked, with a short time-out."""
        return Ask(data, leaks=self.signature.is_leak, choices=choices, seconds=self.search_timeout)

    def thorough(self, data: bytes, choices: tuple[int, ...] = (), *, whole: bool = True) -> Ask:
        """A run whose output and leaks count."""
        return Ask(data, whole=whole, leaks=True, choices=choices, seconds=3 * self.search_timeout)

    def runs(self, inputs: Sequence[bytes], *, whole: bool = True) -> list[Run]:
        missing = [data for data in dict.fromkeys(inputs) if (data, whole) not in self._runs]
        for run in self.program.run_all(self.thorough(data, whole=whole) for data in missing):
            light = replace(run.reply, features=np.empty(0, np.uint64))
            self._runs[run.data, whole] = replace(run, reply=light)
        return [self._runs[data, whole] for data in inputs]

    def leak_sites(self) -> set[tuple[str, ...]]:
        """Where the unpatched program has been seen to leak."""
        return {leak_site(leak) for run in self._runs.values() for leak in run.leaks}

    def needs_whole_line(self, inputs: Sequence[bytes]) -> bool:
        """Whether the run command shows more than the program prints, as when it reads back a file."""
        pairs = zip(self.runs(inputs, whole=False), self.runs(inputs), strict=True)
        results = {(forked.result, whole.result) for forked, whole in pairs}
        return len(results) > len({forked for forked, _ in results})

    def is_ordinary(self, run: Run) -> bool:
        """Whether the program took the input to its end, as far as can be told from outside."""
        refusals = self._refusals[not run.reply.served]
        return run.reply.status == 0 and not run.failure and run.result not in refusals

    @cached_property
    def _refusals(self) -> dict[bool, set[tuple[int, int]]]:
        """What it answers to nonsense. A program that says nothing either way gives no such sign."""
        nonsense = [random.Random(size).randbytes(size) for size in (7, 64, 700)]
        return {
            whole: {run.result for run in self.runs(nonsense, whole=whole) if _speaks(run.reply)}
            for whole in (False, True)
        }


def baseline_of(state: State, lab: Lab) -> Baseline:
    assert state.reproduction
    lab.setting(state)
    return lab.memo(("baseline", state.base, state.reproduction.input), lambda: Baseline(state, lab))


def leak_site(leak: Failure) -> tuple[str, ...]:
    return tuple(frame.function for frame in leak.own_frames[:2])


def worse(signature: Signature, old: Run, new: Run) -> Failure | None:
    """What goes wrong in the new run that did not in the old. Old leaks and undefined behaviour are not held against it."""
    if old.failure:
        return None
    if new.failure:
        return new.failure
    known = _kinds(old.warnings)
    bounds = (one for one in new.warnings if one.kind == "index-out-of-bounds" or signature.akin(one))
    if fresh := next((one for one in bounds if not _kinds([one]) <= known), None):
        return fresh
    return new.leaks[0] if new.leaked > old.leaked else None


def _kinds(faults: Iterable[Failure]) -> set[tuple[str, str]]:
    return {(fault.kind, fault.own_frames[0].function if fault.own_frames else "") for fault in faults}


def _speaks(reply: Reply) -> bool:
    return bool(reply.status or reply.stdout)
