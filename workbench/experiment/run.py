"""The experiment `run`: what the program does with some inputs."""

from collections.abc import Sequence

import numpy as np

from workbench.experiment.subject import Subject
from workbench.facts.contrast import Variant
from workbench.facts.failure import Failure, Place
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest


def run(subject: Subject, inputs: Sequence[bytes], patch: bytes | None = None) -> list[Run]:
    """As the engineer would run them: by the whole command, with all the time that a run may have."""
    program = subject.program if patch is None else subject.patched(patch)
    return program.run_all(RunRequest(data, whole=True, leaks=True) for data in inputs)


def fault_in(subject: Subject, one: Run) -> Failure | None:
    """What is still wrong in a run: the subject's own fault if it shows, or else whatever ended it."""
    return subject.bug.sibling(one) or one.failure


def variants(subject: Subject, inputs: Sequence[bytes], origin: str, trigger: Place | None) -> list[Variant]:
    """Many inputs, each labelled by a quick run. Those that the quick run cannot judge are left out."""
    baseline = subject.baseline
    runs = baseline.quick_runs(inputs)
    return [labelled(subject, one, origin, trigger) for one in runs if not baseline.was_cut_short(one)]


def labelled(subject: Subject, one: Run, origin: str, trigger: Place | None) -> Variant:
    """`one` is a run of the unpatched program."""
    outcome = subject.bug.outcome(one)
    detail = (one.failure or one.faults[0]).headline if outcome == "other" else ""
    edges = subject.kept(("trigger edges", trigger), lambda: _edges_at(subject, trigger))
    near = bool(np.isin(one.reply.edges, edges).any())
    return Variant(data=one.data, outcome=outcome, origin=origin, detail=detail, near=near)


def _edges_at(subject: Subject, trigger: Place | None) -> list[int]:
    """Of the failing run's block that holds the trigger: the last to start on or before its line."""
    if trigger is None:
        return []
    places = subject.program.places(subject.baseline.crash.reply.edges.tolist())
    lines = {edge: place.line for edge, place in places.items() if place.function == trigger.function}
    start = max((line for line in lines.values() if line <= trigger.line), default=0)
    return [edge for edge, line in lines.items() if line == start]
