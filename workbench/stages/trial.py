"""Try candidate patches against the variants, cheapest test first."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from workbench.facts.state import State
from workbench.lab.lab import Lab
from workbench.lab.program import Program
from workbench.lab.run import Run
from workbench.languages.c.shapes.brief import Candidate
from workbench.stages.baseline import baseline_of, leak_site, worse

FAILING = 60
LEAK_CHECKED = 10
PASSING = 160
SIBLINGS = 16
CHUNKS = (2, 6, 24)  # most candidates fall at the first few inputs


@dataclass(frozen=True)
class Entrant:
    candidate: Candidate
    program: Program
    choices: tuple[int, ...] = ()


@dataclass(frozen=True)
class Result:
    entrant: Entrant
    cured: int
    changed: int  # passing variants with another result
    compared: int
    doubt: float  # 0 for a candidate against which nothing was found

    @property
    def merit(self) -> float:
        return merit(self.entrant.candidate.prior, self.doubt)


def merit(prior: float, doubt: float) -> float:
    """One changed run halves a candidate's standing, so among near equals the one that changes fewest wins."""
    return math.log(max(prior, 1e-9)) - math.log1p(doubt)


class Trial:
    def __init__(self, state: State, lab: Lab) -> None:
        self._baseline = baseline = baseline_of(state, lab)
        usable = [one for one in state.contrast.variants if not one.held_out]
        usable.sort(key=lambda one: one.origin not in ("reported", "counterexample", "engineer"))
        self.reported = state.contrast.variants[0].data
        failing, passing, other = (
            [one.data for one in usable if one.outcome == side] for side in ("fails", "passes", "other")
        )
        self.failing = _spread(failing, FAILING)
        self._valid = {one.data for one in usable if one.origin in ("corpus", "sample")}
        self._passing = _spread(passing, PASSING)
        others = baseline.runs(other, whole=False) if other else []
        self._siblings = [run.data for run in others if baseline.signature.sibling(run)][:SIBLINGS]
        self._known = {run.failure.headline for run in others if run.failure}
        self._whole = baseline.needs_whole_line(self._passing[:24])
        self._before = dict(zip(self._passing, baseline.runs(self._passing, whole=self._whole), strict=True))

    def first_runs(self, entrants: Sequence[Entrant], data: bytes) -> list[Run]:
        """One input under each entrant of one program."""
        return (
            entrants[0].program.run_all(self._baseline.quick(data, one.choices) for one in entrants) if entrants else []
        )

    def cures(self, run: Run) -> bool:
        return not run.failure and not self._baseline.signature.sibling(run)

    @property
    def leaking(self) -> list[bytes]:
        return list(dict.fromkeys([self.reported, *self.failing, *self._siblings]))

    def is_harmless(self, entrant: Entrant) -> bool:
        """Whether it makes no variant crash."""
        return not any(run.failure for run in self._runs(entrant, [*self.failing, *self._passing[:40]], leaks=False))

    def judge(self, entrant: Entrant, floor: float = -math.inf) -> Result | None:
        """None if it leaves the failure, breaks a passing run, or cannot reach the merit `floor`."""
        doubt = self._on_failing(entrant)
        changed = 0
        for run in self._runs(entrant, self._passing, whole=self._whole) if doubt is not None else ():
            assert doubt is not None
            cost = self._cost(entrant, run)
            doubt, changed = doubt + cost, changed + (run.result != self._before[run.data].result)
            if cost == math.inf or merit(entrant.candidate.prior, doubt) < floor:
                _promote(self._passing, run.data)
                return None
        return None if doubt is None else Result(entrant, len(self.failing), changed, len(self._passing), doubt)

    def _on_failing(self, entrant: Entrant) -> float | None:
        baseline, doubt, uncovered = self._baseline, 0.0, 0
        for run in self._runs(entrant, self.failing):
            sibling = baseline.signature.sibling(run)
            uncovered += not self.cures(run)
            if (sibling and baseline.signature.matches(sibling)) or uncovered > len(self.failing) / 2:
                _promote(self.failing, run.data)
                return None
            doubt += 0 if self.cures(run) else 0.05 if run.failure and run.failure.headline in self._known else 0.5
        asks = (baseline.thorough(data, entrant.choices, whole=False) for data in self.failing[:LEAK_CHECKED])
        old_leaks = baseline.leak_sites()
        for run in entrant.program.run_all(asks) if not baseline.signature.is_leak else ():
            if any(leak_site(leak) not in old_leaks for leak in run.leaks):
                return None
            doubt += 0.03 * bool(run.leaks)
        if self._siblings:
            left = sum(not self.cures(run) for run in self._runs(entrant, self._siblings))
            doubt += 0.5 * left / len(self._siblings)
        return doubt

    def _cost(self, entrant: Entrant, run: Run) -> float:
        baseline, before = self._baseline, self._before[run.data]
        if run.failure or run.result != before.result or baseline.signature.is_leak:
            run = entrant.program.run(baseline.thorough(run.data, entrant.choices, whole=self._whole))
            if worse(baseline.signature, before, run):
                return math.inf
        if run.result == before.result:
            return 0.02 * (run.complaint != before.complaint)
        if not baseline.is_ordinary(before):
            return 0.15
        return math.inf if run.data in self._valid else 1

    def _runs(
        self, entrant: Entrant, inputs: Sequence[bytes], *, whole: bool = False, leaks: bool = True
    ) -> Iterator[Run]:
        """Leaks are looked for only if the failure is one."""
        inputs, start, leaks = list(inputs), 0, leaks and self._baseline.signature.is_leak
        for end in (*CHUNKS, *range(2 * CHUNKS[-1], len(inputs) + 48, 48)):
            asks = (
                replace(self._baseline.quick(data, entrant.choices), whole=whole, leaks=leaks)
                for data in inputs[start:end]
            )
            yield from entrant.program.run_all(asks)
            start = end


def _spread(inputs: list[bytes], count: int) -> list[bytes]:
    """The first few, which the engineer or a gate gave, then an even share of the rest."""
    head, rest = inputs[:12], inputs[12:]
    return head + [rest[at * len(rest) // min(count, len(rest))] for at in range(min(count, len(rest)))]


def _promote(inputs: list[bytes], data: bytes) -> None:
    """An input that has felled one candidate is likely to fell the next."""
    inputs.remove(data)
    inputs.insert(0, data)
