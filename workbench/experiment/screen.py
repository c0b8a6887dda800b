"""Try candidate patches against the variants, cheapest test first."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.experiment.baseline import baseline_of, leak_site, worse
from workbench.experiment.candidate import Candidate
from workbench.experiment.lab import Lab
from workbench.experiment.values import passing_through_trigger
from workbench.facts.state import State
from workbench.runtime.program import Program
from workbench.runtime.run import Run

FAILING = 60
LEAK_CHECKED = 10
PASSING = 160
SIBLINGS = 16
# The doubt that one passing run casts, if the candidate changes:
CHANGED_ORDINARY = 1.0  # the result of an input that was processed to its end
CHANGED_REFUSAL = 0.15  # how an input is refused
CHANGED_PATH = 0.03  # only what code it runs, which is all that a silent harness shows
CUT_OFF = 8.0  # shared among the runs that pass through the trigger: turning them all away is no fix
UNTESTED = 3.0  # if hardly any run does, nothing shows that a candidate leaves the feature on
ENOUGH_THROUGH = 3
MOST_DOUBT = 12
SWITCHED_OFF_SHARE = 0.75
CAN_SWITCH_OFF = ("condition", "order", "error")
CHUNKS = (2, 6, 24)  # most candidates fall at the first few inputs

Standing = tuple[float, ...]
ANY_STANDING: Standing = (math.inf,)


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
    def standing(self) -> Standing:
        return standing(self.entrant.candidate, self.doubt)


def standing(candidate: Candidate, doubt: float) -> Standing:
    """A key that sorts the best survivor first: by rank, then by how few runs it changes, then by its order.

    One changed ordinary run costs a rank, three cost two, and seven cost three. Less doubt than one changed refusal
    casts is noise, and leaves the order alone.
    """
    ranks_lost = int(math.log2(1 + doubt))
    return (ranks_lost - candidate.rank, int(doubt / CHANGED_REFUSAL), *candidate.order)


class Trial:
    def __init__(self, state: State, lab: Lab) -> None:
        self._baseline = baseline = baseline_of(state, lab)
        self._exploration = state.exploration
        usable = [one for one in state.contrast.variants if not one.held_out]
        usable.sort(key=lambda one: one.origin not in ("reported", "counterexample", "engineer"))
        self.reported = state.contrast.variants[0].data
        failing, passing, other = (
            [one.data for one in usable if one.outcome == side] for side in ("fails", "passes", "other")
        )
        self.failing = _spread(failing, FAILING)
        self._valid = {one.data for one in usable if one.origin in ("corpus", "sample")}
        through = passing_through_trigger(state, lab)
        self._passing = list(dict.fromkeys(_spread(through, PASSING // 2) + _spread(passing, PASSING // 2)))
        self._through = set(through) & set(self._passing)
        self._sampled = set(self._passing[::4])
        others = baseline.program.run_all(map(baseline.quick, other))
        self._siblings = [run.data for run in others if baseline.signature.sibling(run)][:SIBLINGS]
        self._known = {run.failure.headline for run in others if run.failure}
        rejections = (gate for patch in state.patches for gate in patch.gates if gate.verdict == "rejected")
        witnesses = {gate.witness.input for gate in rejections if gate.witness and not gate.another_fault}
        self._witnesses = [data for data in self._siblings if data in witnesses]
        self._unswitched: dict[tuple[Program, bytes], Run] = {}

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

    def leaked_in_all(self, entrant: Entrant) -> float:
        """Allocations, over every leaking input: the one that tells two destructors apart may be rare."""
        return sum(math.inf if run.failure else run.leaked for run in self._runs(entrant, self.leaking))

    def is_harmless(self, entrant: Entrant) -> bool:
        """Whether it makes no variant crash."""
        return not any(run.failure for run in self._runs(entrant, [*self.failing, *self._passing[:40]], leaks=False))

    def judge(self, entrant: Entrant, worst: Standing = ANY_STANDING) -> Result | None:
        """None if it leaves the failure, breaks a passing run, or stands behind `worst`."""
        doubt = self._on_failing(entrant)
        if doubt is None:
            return None
        changed, candidate = 0, entrant.candidate
        can_switch_off = not candidate.spec.checkable and candidate.shape in CAN_SWITCH_OFF
        # Nothing but the runs speaks for such a candidate, so it may not keep most of them from the trigger.
        most = CUT_OFF * SWITCHED_OFF_SHARE if can_switch_off else MOST_DOUBT
        if len(self._through) < ENOUGH_THROUGH and can_switch_off:
            doubt += UNTESTED
        for run in self._runs(entrant, self._passing):
            cost = self._cost(entrant, run)
            doubt, changed = doubt + cost, changed + (cost in (CHANGED_ORDINARY, CHANGED_REFUSAL))
            if cost == math.inf or standing(candidate, doubt) > worst or doubt > most:
                _promote(self._passing, run.data)
                return None
        return Result(entrant, len(self.failing), changed, len(self._passing), doubt)

    def _on_failing(self, entrant: Entrant) -> float | None:
        baseline, doubt, uncovered = self._baseline, 0.0, 0
        if any(map(baseline.signature.sibling, self._runs(entrant, self._witnesses))):  # the gates would say it again
            return None
        for run in self._runs(entrant, self.failing):
            sibling = baseline.signature.sibling(run)
            if sibling and run.reply.timed_out and baseline.is_only_slow(run.data):
                continue
            uncovered += not self.cures(run)
            if (sibling and baseline.signature.matches(sibling)) or uncovered > len(self.failing) / 2:
                _promote(self.failing, run.data)
                return None
            doubt += 0 if self.cures(run) else 0.05 if run.failure and run.failure.headline in self._known else 0.5
        requests = (replace(baseline.quick(data, entrant.choices), leaks=True) for data in self.failing[:LEAK_CHECKED])
        for run in entrant.program.run_all(requests) if not baseline.signature.is_leak else ():
            if run.leaks:
                baseline.runs(self._passing)
                doubt += 0.03 if {*map(leak_site, run.leaks)} <= baseline.leak_sites() else 1
        if self._siblings:
            left = sum(not self.cures(run) for run in self._runs(entrant, self._siblings))
            doubt += 0.5 * left / len(self._siblings)
        return doubt

    def _cost(self, entrant: Entrant, run: Run) -> float:
        baseline, plain = self._baseline, self._plain(entrant, run.data)
        skips = plain is not None and self._skips_code(entrant, plain, run)
        detour = skips * (
            CHANGED_PATH + CUT_OFF / len(self._through) * (run.data in self._through) if self._through else CHANGED_PATH
        )
        same = plain is not None and (run.result, run.complaint, len(run.faults)) == (
            plain.result,
            plain.complaint,
            len(plain.faults),
        )
        # A fork does not show the files that a run writes, and a candidate may change only their contents.
        unsure = baseline.whole and entrant.candidate.shape != "guard" and run.data in self._sampled
        if same and not skips and not unsure:
            return 0
        before, after = baseline.runs([run.data])[0], entrant.program.run(baseline.thorough(run.data, entrant.choices))
        if worse(baseline.signature, before, after):
            return math.inf
        if run.data not in self._valid and self._may_refuse_more(entrant.candidate):
            return 0
        if after.result == before.result or before.failure:
            return detour
        if run.data not in self._valid and self._exploration.is_tainted(run.data):
            return CHANGED_PATH
        if not baseline.is_ordinary(before):
            return max(detour, CHANGED_REFUSAL)
        return math.inf if run.data in self._valid else max(detour, CHANGED_ORDINARY)

    def _may_refuse_more(self, candidate: Candidate) -> bool:
        """The program itself, or an engineer before, has called such inputs bad. The gates still weigh the change."""
        passes_an_error_up = candidate.shape == "error" and bool(self._valid & self._through)
        taught = candidate.spec.proposer == "skill" and candidate.shape == "guard"
        return passes_an_error_up or taught

    def _plain(self, entrant: Entrant, data: bytes) -> Run | None:
        """The same input in the same build, with no candidate switched on."""
        if entrant.choices and (entrant.program, data) not in self._unswitched:
            runs = entrant.program.run_all(map(self._baseline.quick, self._passing))
            self._unswitched |= {(entrant.program, one.data): one for one in runs}
        return self._unswitched.get((entrant.program, data))

    @staticmethod
    def _skips_code(entrant: Entrant, plain: Run, run: Run) -> bool:
        """Other than the code that the candidate itself replaces."""
        lost = np.setdiff1d(plain.reply.edges, run.reply.edges, assume_unique=True).tolist()
        pieces = entrant.candidate.pieces
        own = {
            (one.function.source.file, line)
            for one in pieces
            for line in range(one.node.start_point[0], one.node.end_point[0] + 3)
            if one.how != "before"
        }
        return any((place.file, place.line) not in own for place in entrant.program.places(lost[:40]).values())

    def _runs(self, entrant: Entrant, inputs: Sequence[bytes], *, leaks: bool = True) -> Iterator[Run]:
        """Leaks are looked for only if the failure is one."""
        inputs, start, leaks = list(inputs), 0, leaks and self._baseline.signature.is_leak
        for end in (*CHUNKS, *range(2 * CHUNKS[-1], len(inputs) + 48, 48)):
            requests = (replace(self._baseline.quick(data, entrant.choices), leaks=leaks) for data in inputs[start:end])
            yield from entrant.program.run_all(requests)
            start = end


def _spread(inputs: list[bytes], count: int) -> list[bytes]:
    """The first few, which the engineer or a gate gave, then an even share of the rest."""
    head, rest = inputs[:12], inputs[12:]
    return head + [rest[at * len(rest) // min(count, len(rest))] for at in range(min(count, len(rest)))]


def _promote(inputs: list[bytes], data: bytes) -> None:
    """An input that has felled one candidate is likely to fell the next."""
    inputs.remove(data)
    inputs.insert(0, data)
