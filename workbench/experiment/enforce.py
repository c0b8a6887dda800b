"""The experiment `enforce`: whether the failure goes away when a condition is made to hold in the failing run."""

from collections.abc import Iterator, Sequence

from workbench.experiment.candidate import Candidate
from workbench.experiment.subject import Subject
from workbench.facts.contrast import Outcome
from workbench.runtime.builds import BuildFailed
from workbench.runtime.run import Run

OWN_BUILDS = 6  # where each check needs one; the conditions that are left over stay untried


def enforce(subject: Subject, checks: Sequence[Candidate]) -> Iterator[tuple[Candidate, Outcome]]:
    """How the failing run ends under each check that builds. Those with a build of their own are made on demand."""
    switched = [one for one in checks if one.switchable]
    alone = [one for one in checks if not one.switchable]
    yield from _switched(subject, switched)
    for check in alone[:OWN_BUILDS]:
        try:
            program = subject.prober.with_candidate(subject.sources.changes(subject.base) | check.sources())
        except BuildFailed:  # which says nothing about the condition
            continue
        yield check, _outcome(subject, program.run(subject.baseline.quick(subject.input)))


def _switched(subject: Subject, checks: Sequence[Candidate]) -> Iterator[tuple[Candidate, Outcome]]:
    if not checks:
        return
    numbered = dict(enumerate(checks, 1))
    try:
        program, dropped = subject.prober.switchboard({at: one.pieces for at, one in numbered.items()})
    except BuildFailed:
        subject.log.warn("The suspects could not be enforced, since their checks do not build.")
        return
    built = [number for number in numbered if number not in dropped]
    runs = program.run_all(subject.baseline.quick(subject.input, (number,)) for number in built)
    for number, run in zip(built, runs, strict=True):
        yield numbered[number], _outcome(subject, run)


def _outcome(subject: Subject, run: Run) -> Outcome:
    """The checks move the lines, so a failure of the same kind in the same function is still this one."""
    ours = subject.bug.place
    theirs = subject.bug.trigger_of(run.failure) if run.failure else None
    is_in_place = ours is not None and theirs is not None and ours.function == theirs.function
    if is_in_place and run.failure and run.failure.kind == subject.bug.failure.kind:
        return "fails"
    return subject.bug.outcome(run)
