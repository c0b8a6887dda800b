"""The passing twin of the failing run, and where the two part."""

from collections.abc import Sequence

from workbench.experiment.subject import Subject
from workbench.facts.contrast import Variant
from workbench.facts.failure import Place
from workbench.mutate import distance
from workbench.runtime.run import Run

CANDIDATES = 80
# How far these put a run from the failing one, counted in bytes of the input.
MISSED_EDGE, REFUSED = 3, 2


def twin_of(subject: Subject, variants: Sequence[Variant]) -> int | None:
    """The nearest passing variant, among those that run most like the first."""
    baseline = subject.baseline
    crashing = variants[0].data
    path = set(baseline.crash.reply.edges.tolist())

    def remoteness(run: Run) -> int:
        missed = len(path - set(run.reply.edges.tolist()))
        return distance(crashing, run.data) + MISSED_EDGE * missed + (0 if baseline.is_ordinary(run) else REFUSED)

    passing = {one.data: at for at, one in enumerate(variants) if one.outcome == "passes"}
    nearest = sorted(passing, key=lambda data: distance(crashing, data))[:CANDIDATES]
    runs = baseline.program.run_all(map(baseline.quick, nearest))
    return passing[min(runs, key=remoteness).data] if runs else None


def parted(subject: Subject, crashing: bytes, twin: bytes) -> tuple[Place | None, tuple[Place, ...], tuple[Place, ...]]:
    """The first block where the failing run leaves the twin's path, and the blocks that only each of them enters."""
    program = subject.program
    ours, theirs = map(program.reach, program.run_all(map(subject.baseline.quick, (crashing, twin))))
    first = next((one for one, other in zip(ours, theirs, strict=False) if one != other), None)
    return first, tuple(sorted(set(ours) - set(theirs))), tuple(sorted(set(theirs) - set(ours)))
