"""Follow the input's data to the sinks that the failing run reached."""

from dataclasses import replace

from workbench.bugs.injection import Sink, sinks_in, spellings_of, sureness, was_run
from workbench.code import flow
from workbench.code.modules import Routine
from workbench.experiment.subject import Subject
from workbench.languages.managed.prober import ManagedProber
from workbench.languages.managed.probes import ManagedSite
from workbench.languages.managed.sites import can_read

SINKS = 400  # the last that the run reached
READS = 4


def reached(subject: Subject) -> dict[Routine, set[int]]:
    """The functions outside the harness that the failing run entered, in order, with the lines of their blocks."""
    found: dict[Routine, set[int]] = {}
    for place in subject.reach:
        routine = subject.code.function(place)
        if isinstance(routine, Routine) and not subject.code.is_harness(place.file):
            found.setdefault(routine, set()).add(place.line)
    return found


def sightings(subject: Subject) -> list[Sink]:
    """The likeliest first. C and C++ have none."""
    return subject.kept("sightings", lambda: _sightings(subject))


def _sightings(subject: Subject) -> list[Sink]:
    prober = subject.prober
    if not isinstance(prober, ManagedProber):
        return []
    sinks = _run_through(subject)[-SINKS:]
    seen = prober.failing_samples([_site(number, sink) for number, sink in enumerate(sinks)])
    spellings = spellings_of(subject.input)
    found = []
    for number, sample in sorted(seen.items()):
        values = (value for row in sample.rows for value in filter(None, row))
        scores = (sureness(sinks[number], value, spellings, subject.bug.failure.message) for value in values)
        if score := max(scores, default=0):
            found.append(replace(sinks[number], score=score))
    return sorted(found, key=lambda sink: -sink.score)


def _run_through(subject: Subject) -> list[Sink]:
    functions = reached(subject).items()
    return [sink for routine, lines in functions for sink in sinks_in(routine) if was_run(sink.statement, lines)]


def _site(number: int, sink: Sink) -> ManagedSite:
    reads = [name for name in flow.variables([sink.operand]) if can_read(sink.routine, sink.statement, name)]
    return ManagedSite(number, sink.routine, sink.statement, (), 1, tuple(reads[:READS]))
