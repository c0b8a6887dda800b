"""Try one candidate against the variants, cheapest test first."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.bugs.leak import leak_site
from workbench.code.syntax import line_of
from workbench.experiment.candidate import Candidate
from workbench.experiment.subject import Subject
from workbench.facts.contrast import Variant
from workbench.runtime.program import Program
from workbench.runtime.run import Run

FAILING = 60
PASSING = 160
SIBLINGS = 16
LEAK_CHECKED = 10
HARM_CHECKED = 40
TOLD = 12  # the first variants, which the engineer or a gate gave, are always tried
SAMPLED_EVERY = 4  # passing inputs that are also run by the whole command
LOST_EDGES = 40
CHUNKS = (2, 4, 18)  # most candidates fall at the first few inputs
LATER_CHUNK = 48

# The doubt that one run casts on a candidate.
CHANGED_ORDINARY = 1.0  # it changes the result of an input that was processed to its end
NEW_LEAK = 1.0
NEW_FAILURE = 0.5  # a failing variant now fails in a way not seen before; also, all siblings left
CHANGED_REFUSAL = 0.15  # it changes how an input is refused
KNOWN_FAULT = 0.05  # a failing variant now meets a failure or a leak that the program already had
CHANGED_PATH = 0.03  # it changes only what code runs, which is all that a silent harness shows
CUT_OFF = 8.0  # shared among the runs that pass through the trigger: turning them all away is no fix
UNTESTED = 3.0  # if hardly any run does, nothing shows that a candidate leaves the feature on
MOST_DOUBT = 12
MOST_DOUBT_IN_A_SWITCH = 6  # nothing but the runs speaks for one that can turn a feature off
ENOUGH_THROUGH = 3
CAN_SWITCH_OFF = ("condition", "order", "error")

Standing = tuple[float, ...]
ANY_STANDING: Standing = (math.inf,)


@dataclass(frozen=True)
class Inputs:
    """What candidates are tried against."""

    variants: Sequence[Variant]
    through: Sequence[bytes]  # the passing ones that go through the trigger
    witnesses: frozenset[bytes] = frozenset()  # for which the gates have rejected a patch
    is_tainted: Callable[[bytes], bool] = lambda _: False  # whether a fix is meant to change its result


@dataclass(frozen=True)
class Entrant:
    candidate: Candidate
    program: Program
    choices: tuple[int, ...] = ()


@dataclass(frozen=True)
class Survivor:
    candidate: Candidate
    cured: int
    changed: int  # passing variants with another result
    compared: int
    doubt: float  # 0 if nothing was found against it

    @property
    def standing(self) -> Standing:
        return standing(self.candidate, self.doubt)


def standing(candidate: Candidate, doubt: float) -> Standing:
    """A key that sorts the best survivor first: by rank, then by how few runs it changes, then by its order.

    One changed ordinary run costs a rank, three cost two, and seven cost three. Less doubt than one changed refusal
    casts is noise, and leaves the order alone.
    """
    ranks_lost = int(math.log2(1 + doubt))
    return ranks_lost - candidate.rank, int(doubt / CHANGED_REFUSAL), *candidate.order


class Survival:
    def __init__(self, subject: Subject, inputs: Inputs) -> None:
        self._bug = subject.bug
        self._baseline = baseline = subject.baseline
        self._is_tainted = inputs.is_tainted
        usable = [one for one in inputs.variants if not one.held_out]
        usable.sort(key=lambda one: not (one.is_told or one.data == subject.input))
        self._valid = {one.data for one in usable if one.is_valid}
        self._failing = _spread(_side(usable, "fails"), FAILING)
        passing = _spread(list(inputs.through), PASSING // 2) + _spread(_side(usable, "passes"), PASSING // 2)
        self._passing = list(dict.fromkeys(passing))
        self._through = set(inputs.through) & set(self._passing)
        self._sampled = set(self._passing[::SAMPLED_EVERY])
        others = baseline.quick_runs(_side(usable, "other"))
        self._siblings = [run.data for run in others if self._bug.sibling(run)][:SIBLINGS]
        self._known_failures = {run.failure.headline for run in others if run.failure}
        self._witnesses = [data for data in self._siblings if data in inputs.witnesses]
        self._unswitched: dict[Program, dict[bytes, Run]] = {}

    @property
    def leaking(self) -> list[bytes]:
        return list(dict.fromkeys([self._baseline.crash.data, *self._failing, *self._siblings]))

    def under_each(self, entrants: Sequence[Entrant], data: bytes) -> list[Run]:
        """One input under each entrant of one program."""
        if not entrants:
            return []
        return entrants[0].program.run_all(self._baseline.quick(data, one.choices) for one in entrants)

    def cures(self, run: Run) -> bool:
        return not run.failure and not self._bug.sibling(run)

    def leaked_in_all(self, entrant: Entrant) -> float:
        """Allocations, over every leaking input: the one that tells two destructors apart may be rare."""
        return sum(math.inf if run.failure else run.leaked for run in self._runs(entrant, self.leaking))

    def is_harmless(self, entrant: Entrant) -> bool:
        """Whether it makes no variant crash."""
        inputs = [*self._failing, *self._passing[:HARM_CHECKED]]
        return not any(run.failure for run in self._runs(entrant, inputs, leaks=False))

    def tried(self, entrant: Entrant, worst: Standing) -> Survivor | None:
        """None if it leaves the failure, breaks a passing run, or stands behind `worst`."""
        doubt = self._doubt_from_failing(entrant)
        if doubt is None:
            return None
        candidate = entrant.candidate
        most = MOST_DOUBT
        if candidate.shape in CAN_SWITCH_OFF and not candidate.spec.checkable:
            most = MOST_DOUBT_IN_A_SWITCH
            doubt += UNTESTED if len(self._through) < ENOUGH_THROUGH else 0
        changed = 0
        for run in self._runs(entrant, self._passing):
            cost = self._doubt_from_passing(entrant, run)
            doubt += cost
            changed += cost in (CHANGED_ORDINARY, CHANGED_REFUSAL)
            if doubt > most or standing(candidate, doubt) > worst:
                _promote(self._passing, run.data)
                return None
        return Survivor(candidate, len(self._failing), changed, len(self._passing), doubt)

    def _doubt_from_failing(self, entrant: Entrant) -> float | None:
        """None if it does not cure them."""
        if any(map(self._bug.sibling, self._runs(entrant, self._witnesses))):  # the gates would say it again
            return None
        uncured: list[Run] = []
        for run in self._runs(entrant, self._failing):
            if self.cures(run) or self._is_only_slow(run):
                continue
            uncured.append(run)
            if self._bug.outcome(run) == "fails" or len(uncured) > len(self._failing) / 2:
                _promote(self._failing, run.data)
                return None
        return sum(map(self._doubt_from_uncured, uncured)) + self._doubt_from_leaks(entrant) + self._left(entrant)

    def _is_only_slow(self, run: Run) -> bool:
        return run.reply.timed_out and self._bug.never_ends and self._baseline.is_only_slow(run.data)

    def _doubt_from_uncured(self, run: Run) -> float:
        return KNOWN_FAULT if run.failure and run.failure.headline in self._known_failures else NEW_FAILURE

    def _doubt_from_leaks(self, entrant: Entrant) -> float:
        if self._bug.shows_as_leak:
            return 0
        leaking = [run for run in self._runs(entrant, self._failing[:LEAK_CHECKED], leaks=True) if run.leaks]
        if not leaking:
            return 0
        self._baseline.runs(self._passing)
        old = self._baseline.leak_sites()
        return sum(CHANGED_PATH if old.issuperset(map(leak_site, run.leaks)) else NEW_LEAK for run in leaking)

    def _left(self, entrant: Entrant) -> float:
        """The doubt from the siblings that it does not cure."""
        left = sum(not self.cures(run) for run in self._runs(entrant, self._siblings))
        return NEW_FAILURE * left / max(len(self._siblings), 1)

    def _doubt_from_passing(self, entrant: Entrant, run: Run) -> float:
        plain = self._plain(entrant, run.data)
        detour = self._detour(entrant, plain, run) if plain else 0
        if plain and not detour and _looks_same(plain, run) and not self._may_differ_unseen(entrant, run):
            return 0
        baseline = self._baseline
        before = baseline.run(run.data)
        after = entrant.program.run(baseline.thorough(run.data, entrant.choices))
        if baseline.worse(before, after):
            return math.inf
        is_same = not baseline.differs(before, after)
        if run.data in self._valid:
            return detour if is_same else self._doubt_from_change(before, math.inf, detour)
        if self._may_refuse_more(entrant.candidate):
            return 0
        if is_same:
            return detour
        if self._is_tainted(run.data) or self._bug.is_meant_to_change(before, baseline.program.hits(before)):
            return CHANGED_PATH
        return self._doubt_from_change(before, CHANGED_ORDINARY, detour)

    def _doubt_from_change(self, before: Run, if_ordinary: float, detour: float) -> float:
        return max(detour, if_ordinary if self._baseline.is_ordinary(before) else CHANGED_REFUSAL)

    def _may_differ_unseen(self, entrant: Entrant, run: Run) -> bool:
        """A fork does not show the files that a run writes, and a candidate may change only their contents."""
        return run.data in self._sampled and entrant.candidate.shape != "guard" and self._baseline.needs_whole_line

    def _may_refuse_more(self, candidate: Candidate) -> bool:
        """The program itself, or an engineer before, has called such inputs bad. The gates still weigh the change."""
        if candidate.shape == "error":
            return bool(self._valid & self._through)
        return candidate.shape == "guard" and candidate.spec.proposer == "skill"

    def _plain(self, entrant: Entrant, data: bytes) -> Run | None:
        """The same input in the same build, with no candidate switched on."""
        if not entrant.choices:
            return None
        if entrant.program not in self._unswitched:
            runs = entrant.program.run_all(map(self._baseline.quick, self._passing))
            self._unswitched[entrant.program] = {run.data: run for run in runs}
        return self._unswitched[entrant.program][data]

    def _detour(self, entrant: Entrant, plain: Run, run: Run) -> float:
        """The doubt from code that no longer runs, other than what the candidate itself replaces."""
        lost = np.setdiff1d(plain.reply.edges, run.reply.edges, assume_unique=True).tolist()
        skipped = {(place.file, place.line) for place in entrant.program.places(lost[:LOST_EDGES]).values()}
        if not skipped - _replaced_lines(entrant.candidate):
            return 0
        return CHANGED_PATH + (CUT_OFF / len(self._through) if run.data in self._through else 0)

    def _runs(self, entrant: Entrant, inputs: Sequence[bytes], *, leaks: bool | None = None) -> Iterator[Run]:
        """In growing chunks. By default, leaks are looked for only if the failure is one."""
        waiting = [self._baseline.quick(data, entrant.choices) for data in inputs]
        if leaks is not None:
            waiting = [replace(request, leaks=leaks) for request in waiting]
        sizes = iter(CHUNKS)
        while waiting:
            size = next(sizes, LATER_CHUNK)
            yield from entrant.program.run_all(waiting[:size])
            del waiting[:size]


def _side(variants: Sequence[Variant], outcome: str) -> list[bytes]:
    return [one.data for one in variants if one.outcome == outcome]


def _looks_same(one: Run, other: Run) -> bool:
    return (one.result, one.complaint, len(one.faults)) == (other.result, other.complaint, len(other.faults))


def _replaced_lines(candidate: Candidate) -> set[tuple[str, int]]:
    """With the lines next to them, where a compiler may start their blocks."""
    lines = set()
    for piece in candidate.pieces:
        if piece.how != "before":
            span = range(line_of(piece.node) - 1, piece.node.end_point[0] + 3)
            lines |= {(piece.function.source.file, line) for line in span}
    return lines


def _spread(inputs: list[bytes], count: int) -> list[bytes]:
    """The first few, then an even share of the rest."""
    rest = inputs[TOLD:]
    count = min(count, len(rest))
    return inputs[:TOLD] + [rest[at * len(rest) // count] for at in range(count)]


def _promote(inputs: list[bytes], data: bytes) -> None:
    """An input that has felled one candidate is likely to fell the next."""
    inputs.remove(data)
    inputs.insert(0, data)
