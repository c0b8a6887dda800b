"""How the unpatched program behaves: what every patch is compared with."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.bugs.signature import Signature, signature_of
from workbench.experiment.lab import Lab
from workbench.facts.failure import Failure
from workbench.facts.state import State
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

LEAST_SEARCH_TIMEOUT = 0.03
SEARCH_TIMEOUT_FACTOR = 8  # times the reported input's run
PATIENCE_FACTOR = 40  # times the search's time-out, to tell a slow run from an endless one
NONSENSE = [random.Random(size).randbytes(size) for size in (7, 64, 700)]


class Baseline:
    def __init__(self, state: State, lab: Lab) -> None:
        assert state.reproduction
        self.program, self.signature = lab.program(state), signature_of(state, lab)
        self._input = state.reproduction.input
        self._runs: dict[bytes, Run] = {}
        self._slow = {self._input: False}
        setting, hang = lab.setting(state), self.signature.failure.kind == "hang"
        request = RunRequest(self._input, leaks=self.signature.is_leak, seconds=0.3 if hang else 0)
        self.program.warm_up(request)
        self.crash = self.program.run(request)
        if not self.crash.reply.served or self.signature.outcome(self.crash) != "fails":
            setting.serve = False
            self.crash = self.program.run(request)
        self._line, self._serve = setting.line, setting.serve
        usual = self.program.run(replace(request, data=b"")).reply.seconds if hang else self.crash.reply.seconds
        self.search_timeout = min(setting.timeout, max(LEAST_SEARCH_TIMEOUT, SEARCH_TIMEOUT_FACTOR * usual))
        self.failing_seconds = self.search_timeout if hang else max(usual, 1e-4)
        if setting.is_counted:  # generous, so that a busy machine cuts no run short
            self.search_timeout = setting.timeout / (20 if hang else 5)
        self._patience = min(setting.timeout, PATIENCE_FACTOR * self.search_timeout)

    def quick(self, data: bytes, choices: tuple[int, ...] = ()) -> RunRequest:
        """A run for a search: forked, with a short time-out."""
        return RunRequest(data, leaks=self.signature.is_leak, choices=choices, seconds=self.search_timeout)

    def thorough(self, data: bytes, choices: tuple[int, ...] = ()) -> RunRequest:
        """A run whose result and leaks count."""
        return RunRequest(data, whole=self.whole, leaks=True, choices=choices, seconds=4 * self.search_timeout)

    def runs(self, inputs: Sequence[bytes]) -> list[Run]:
        missing = [data for data in dict.fromkeys(inputs) if data not in self._runs]
        for run in self.program.run_all(map(self.thorough, missing)):
            self._runs[run.data] = replace(run, reply=replace(run.reply, features=np.empty(0, np.uint64)))
        return [self._runs[data] for data in inputs]

    def was_cut_short(self, run: Run) -> bool:
        """By the search's tight limits on time and memory, which is no finding."""
        limited = run.failure is not None and run.failure.kind in ("hang", "out-of-memory")
        return limited and not self.signature.sibling(run)

    def is_only_slow(self, data: bytes) -> bool:
        """Whether a variant that the search took for a hang ends, given time. Too costly to ask of them all."""
        if data not in self._slow:
            self._slow[data] = not self.program.run(RunRequest(data, seconds=self._patience)).failure
        return self._slow[data]

    def leak_sites(self) -> set[tuple[str, ...]]:
        """Where the unpatched program has been seen to leak."""
        return {leak_site(leak) for run in self._runs.values() for leak in run.leaks}

    @cached_property
    def whole(self) -> bool:
        """Whether the run command can show more than the program prints, as when it reads back a file."""
        if re.search(r"[;&|>\n`]|\$\(", self._line) or not self._serve:
            return True
        requests = [
            RunRequest(data, whole=whole, seconds=self.search_timeout)
            for data in (self._input, *NONSENSE)
            for whole in (False, True)
        ]
        results = [run.result for run in self.program.run_all(requests)]
        return results[::2] != results[1::2]  # a wrapper script may add to it

    def is_ordinary(self, run: Run) -> bool:
        """Whether the program took the input to its end, as far as can be told from outside."""
        return run.reply.status == 0 and not run.failure and run.result not in self._refusals

    @cached_property
    def _refusals(self) -> set[tuple[int, int]]:
        """What it answers to nonsense. A program that says nothing either way gives no such sign."""
        return {run.result for run in self.runs(NONSENSE) if run.reply.status or run.reply.stdout}


def baseline_of(state: State, lab: Lab) -> Baseline:
    assert state.reproduction
    lab.setting(state)
    return lab.memo(("baseline", state.base, state.reproduction.input), lambda: Baseline(state, lab))


def leak_site(leak: Failure) -> tuple[str, ...]:
    return tuple(frame.function for frame in leak.own_frames[:2])


def worse(signature: Signature, old: Run, new: Run) -> Failure | None:
    """What goes wrong in the new run that did not in the old. Old faults are not held against it."""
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
