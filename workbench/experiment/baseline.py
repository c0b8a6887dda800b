"""How the unpatched program behaves: what every patch is compared with."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from workbench.bugs import Bug
from workbench.bugs.leak import leak_site
from workbench.experiment.noise import Noise
from workbench.facts.failure import Failure
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import KEPT_STDOUT, RunRequest

# A search's time-outs count processor time, so a busy machine does not shorten them.
LEAST_SEARCH_TIMEOUT = 0.03
SEARCH_TIMEOUT_FACTOR = 8  # times a usual run
THOROUGH_FACTOR = 4  # times the search's time-out, for a run that also looks for leaks
PATIENCE_FACTOR = 40  # times the search's time-out, to tell a slow run from an endless one
# With a budget in runs nothing is measured, and the search gets this share of the job's time-out.
COUNTED_SHARE, COUNTED_HANG_SHARE = 0.2, 0.02
TIMED_RUNS = 3  # the quickest is the usual one; the others may have waited for a core
# A duration or a short id is often the same twice. So the first few results that differ are run this often again.
FIRST_DIFFERENCES, FIRST_REPEATS = 2, 8
NONSENSE = [random.Random(size).randbytes(size) for size in (7, 64, 700)]


class Baseline:
    def __init__(self, program: Program, bug: Bug, reported: bytes) -> None:
        self.program = program
        self._bug = bug
        self._bench = program.builder.bench
        self._runs: dict[bytes, Run] = {}
        self._quick: dict[bytes, Run] = {}
        self.noise = Noise()
        self._differences = 0
        self._slow = {reported: False}
        self.crash = self._failing_run(bug.request(reported))
        self.search_timeout = min(self._bench.timeout, self._enough_seconds())

    def quick(self, data: bytes, choices: tuple[int, ...] = ()) -> RunRequest:
        """A run for a search: forked, with a short time-out."""
        return RunRequest(data, leaks=self._bug.shows_as_leak, choices=choices, seconds=self.search_timeout)

    def thorough(self, data: bytes, choices: tuple[int, ...] = ()) -> RunRequest:
        """A run whose result and leaks count."""
        seconds = THOROUGH_FACTOR * self.search_timeout
        return RunRequest(data, whole=self.needs_whole_line, leaks=True, choices=choices, seconds=seconds)

    def remember(self, runs: Iterable[Run]) -> None:
        """Quick runs that a search has made."""
        self._quick.update((run.data, run) for run in runs)

    def quick_runs(self, inputs: Sequence[bytes]) -> list[Run]:
        """Each input is run once."""
        missing = [data for data in dict.fromkeys(inputs) if data not in self._quick]
        self.remember(self.program.run_all(map(self.quick, missing)))
        return [self._quick[data] for data in inputs]

    def runs(self, inputs: Sequence[bytes]) -> list[Run]:
        """Thorough ones. Each input is run once."""
        self._runs.update((data, self._quick[data]) for data in inputs if self._is_quick_enough(data))
        missing = [data for data in dict.fromkeys(inputs) if data not in self._runs]
        self._runs.update((run.data, run) for run in self.program.run_all(map(self.thorough, missing)))
        return [self._runs[data] for data in inputs]

    def before(self, runs: Sequence[Run]) -> list[tuple[Run, Run]]:
        """Each run of a patched program, after the unpatched one's on the same input."""
        return list(zip(self.runs([run.data for run in runs]), runs, strict=True))

    def run(self, data: bytes) -> Run:
        return self.runs([data])[0]

    def was_cut_short(self, run: Run) -> bool:
        """By the search's tight limits on time and memory, which is no finding."""
        is_limited = run.failure is not None and run.failure.kind in ("hang", "out-of-memory")
        return is_limited and not self._bug.sibling(run)

    def is_only_slow(self, data: bytes) -> bool:
        """Whether a variant that the search took for a hang ends, given time. Too costly to ask of them all."""
        if data not in self._slow:
            seconds = min(self._bench.timeout, PATIENCE_FACTOR * self.search_timeout)
            self._slow[data] = not self.program.run(RunRequest(data, seconds=seconds)).failure
        return self._slow[data]

    @property
    def has_timed_out(self) -> bool:
        """Whether some input has kept it running, although the failure is no hang."""
        return not self._bug.never_ends and any(run.reply.timed_out for run in self._runs.values())

    def leak_sites(self) -> set[tuple[str, ...]]:
        """Where it has been seen to leak."""
        return {leak_site(leak) for run in self._runs.values() for leak in run.leaks}

    def is_ordinary(self, run: Run) -> bool:
        """Whether the program took the input to its end, as far as can be told from outside."""
        return run.reply.status == 0 and not run.failure and not self.is_as_for_nonsense(run)

    def is_as_for_nonsense(self, run: Run) -> bool:
        """A program that says nothing either way gives no such sign."""
        return any(self.is_same(one, run) for one in self._nonsense if one.reply.status or one.reply.stdout)

    def is_same(self, one: Run, other: Run) -> bool:
        """Whether two results are, apart from what has been seen to vary by itself."""
        if one.result == other.result:
            return True
        if one.reply.status != other.reply.status or not self.noise.is_known:
            return False
        return self._steady(one) == self._steady(other)

    def differs(self, before: Run, after: Run) -> bool | None:
        """Whether a patch changes a result. None if the unpatched program does not give the same one twice.

        The unpatched program is run again after the patched one, so a clock that moved between the two shows.
        """
        if before.failure or self.is_same(before, after):
            return False
        self._differences += 1
        repeats = FIRST_REPEATS if self._differences <= FIRST_DIFFERENCES else 1
        again = self._learned_from(before, repeats)
        if any(one.reply.status != before.reply.status for one in again):
            return None
        if before.reply.status != after.reply.status:
            return True
        if not all(self.is_same(before, one) for one in again):
            return None
        return not self.is_same(before, after)

    def tells_apart(self, runs: Sequence[Run]) -> bool:
        """Whether its result depends on the input at all, in these runs of it and on nonsense."""
        ended = [run for run in (*runs, *self._nonsense) if not run.failure]
        return any(self.differs(ended[0], run) for run in ended[1:])

    def worse(self, old: Run, new: Run) -> Failure | None:
        """What goes wrong in the new run that did not in the old. Old faults are not held against it."""
        if old.failure:
            return None
        if new.failure:
            return new.failure
        known = set(map(_kind_and_function, old.warnings))
        for warning in new.warnings:
            is_serious = warning.kind == "index-out-of-bounds" or self._bug.akin(warning)
            if is_serious and _kind_and_function(warning) not in known:
                return warning
        return new.leaks[0] if new.leaked > old.leaked else None

    @cached_property
    def needs_whole_line(self) -> bool:
        """Whether the run command can show more than the program prints, as when it reads back a file."""
        if re.search(r"[;&|>\n`]|\$\(", self._bench.job.run) or not self.program.builder.serves:
            return True
        forked = [RunRequest(data, seconds=self.search_timeout) for data in (self.crash.data, *NONSENSE)]
        whole = [replace(request, whole=True) for request in forked]
        for first, second in zip(*map(self.program.run_all, (whole, whole)), strict=True):
            if first.result != second.result and not first.failure:
                self.noise.learn(_whole_lines(first), _whole_lines(second))
        pairs = zip(*map(self.program.run_all, (forked, whole)), strict=True)
        return not all(self.is_same(*pair) for pair in pairs)  # a wrapper script may add to it

    @cached_property
    def _nonsense(self) -> list[Run]:
        runs = self.runs(NONSENSE)
        self._learned_from(runs[0], 1)
        return runs

    def _is_quick_enough(self, data: bytes) -> bool:
        """Whether a quick run that has been made shows all that a thorough one would."""
        if data in self._runs or data not in self._quick or self._quick[data].reply.timed_out:
            return False
        return not self.program.builder.finds_leaks and not self.needs_whole_line

    def _learned_from(self, run: Run, repeats: int) -> list[Run]:
        """More runs of the same input."""
        again = self.program.run_all([self.thorough(run.data)] * repeats)
        for one in again:
            if one.reply.status == run.reply.status and one.result != run.result and not (one.failure or run.failure):
                self.noise.learn(_whole_lines(run), _whole_lines(one))
        return again

    def _steady(self, run: Run) -> bytes:
        return self.noise.steady(_whole_lines(run))

    def _failing_run(self, request: RunRequest) -> Run:
        """If a fork of the program does not fail as the command does, no later run is a fork."""
        self.program.warm_up(request)
        run = self.program.run(request)
        if run.reply.served and self._bug.outcome(run) == "fails" and self._forks_see_the_input(request):
            return run
        self.program.builder.serves = False
        return self.program.run(request)

    def _forks_see_the_input(self, request: RunRequest) -> bool:
        """They do not if the command copies or reads the input before it starts the program."""
        forked = replace(request, data=b"")
        outcomes = map(self._bug.outcome, self.program.run_all([forked, replace(forked, whole=True)]))
        return list(outcomes).count("fails") != 1

    def _enough_seconds(self) -> float:
        if self._bench.clock.is_counted:
            return self._bench.timeout * (COUNTED_HANG_SHARE if self._bug.never_ends else COUNTED_SHARE)
        usual = self._bug.request(b"" if self._bug.never_ends else self.crash.data)
        seconds = min(run.reply.seconds for run in self.program.run_all([usual] * TIMED_RUNS))
        return max(LEAST_SEARCH_TIMEOUT, SEARCH_TIMEOUT_FACTOR * seconds)


def _kind_and_function(fault: Failure) -> tuple[str, str]:
    return fault.kind, fault.own_frames[0].function if fault.own_frames else ""


def _whole_lines(run: Run) -> bytes:
    """Of a long output only the start is kept, and where that ends moves with what varies."""
    output = run.reply.stdout
    return output[: KEPT_STDOUT // 2].rpartition(b"\n")[0] if len(output) >= KEPT_STDOUT else output
