"""The passing twin of the failing run, and where the two part."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from workbench.experiment.run import labelled
from workbench.experiment.subject import Subject
from workbench.experiment.values import Table
from workbench.facts.contrast import Contrast, Variant
from workbench.facts.failure import Place
from workbench.languages.sites import ProbeSite
from workbench.mutate import distance
from workbench.mutate.between import Side, closest
from workbench.runtime.run import Run

CANDIDATES = 80
# How far these put a run from the failing one, counted in bytes of the input.
MISSED_EDGE, REFUSED = 3, 2
SHRINKING_RUNS = 80
TIME_SHARE = 0.1  # of what is left; they are made one by one, and the gates need the time more
CRITICAL_WEIGHT = 0.6  # of a probe whose value matters


def nearest_pair(subject: Subject, contrast: Contrast, trigger: Place | None) -> Contrast:
    """With a failing and a passing variant as the pair on show, and their difference shrunk from both ends."""
    variants = list(contrast.variants)
    twin = twin_of(subject, variants)
    if twin is None:
        return replace(contrast, crashing=0, twin=None)
    made = {one.data: one for one in variants}
    must_be_near = variants[twin].near
    deadline = subject.clock.deadline(TIME_SHARE)

    def side_of(data: bytes) -> Side:
        """A twin that went through the trigger is not given up for one that is refused before it."""
        if data not in made:
            if deadline.has_passed:
                return "other"
            [run] = subject.baseline.quick_runs([data])
            made[data] = labelled(subject, run, "shrunk", trigger)
        is_lost = made[data].outcome == "passes" and must_be_near and not made[data].near
        return "other" if is_lost or made[data].held_out else made[data].outcome

    pair = closest(variants[0].data, variants[twin].data, side_of, SHRINKING_RUNS, by_words=subject.job.form != "bytes")
    variants += [made[data] for data in pair if data not in contrast.inputs]
    crashing, twin = map([one.data for one in variants].index, pair)
    return replace(contrast, variants=tuple(variants), crashing=crashing, twin=twin)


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
    runs = baseline.quick_runs(nearest)
    return passing[min(runs, key=remoteness).data] if runs else None


def parted(subject: Subject, crashing: bytes, twin: bytes) -> tuple[Place | None, tuple[Place, ...], tuple[Place, ...]]:
    """The first block where the failing run leaves the twin's path, and the blocks that only each of them enters."""
    ours, theirs = map(subject.program.reach, subject.baseline.quick_runs([crashing, twin]))
    first = next((one for one, other in zip(ours, theirs, strict=False) if one != other), None)
    return first, tuple(sorted(set(ours) - set(theirs))), tuple(sorted(set(theirs) - set(ours)))


def first_difference(table: Table) -> tuple[Place | None, int | None]:
    """The site and the number of the hit at which a critical value first differs between the pair's runs."""
    shared = [site for site in table.probed.sites if site.number in table.crashing and site.number in table.twin]
    for site in sorted(shared, key=lambda one: table.crashing[one.number].clock):
        for number in _differing_hits(table, site):
            return site.place, number
    return None, None


def _differing_hits(table: Table, site: ProbeSite) -> Iterator[int]:
    """Addresses differ between any two runs, so they are not compared."""
    columns = [at for at, one in enumerate(site.probes) if one.kind != "pointer" and one.weight >= CRITICAL_WEIGHT]
    ours = table.crashing[site.number]
    theirs = table.twin[site.number]
    twin_rows = dict(zip(theirs.numbers, theirs.values[:, columns].tolist(), strict=True))
    for number, row in zip(ours.numbers, ours.values[:, columns].tolist(), strict=True):
        if twin_rows.get(number, row) != row:
            yield number
