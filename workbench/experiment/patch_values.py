"""The crashing input's values before a patch, beside the same input's after it."""

import dataclasses
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from workbench.experiment.subject import Subject
from workbench.experiment.values import shown_hits
from workbench.facts.contrast import Site
from workbench.facts.failure import Place
from workbench.languages.sites import Probed, ProbeSite
from workbench.runtime.wire import RunRequest


def values_after(
    before: Subject, after: Subject, probed: Probed, sites: Sequence[Site], data: bytes
) -> tuple[Site, ...]:
    """The sites that the crashing run reached, with the patched run's hits where the twin's were."""
    old_sites = {site.place: site for site in probed.sites}
    moved: dict[object, tuple[Site, ProbeSite]] = {}
    for site in sites:
        if site.crashing and site.place in old_sites and (new := _moved(before, after, old_sites[site.place])):
            probes = tuple(probe for probe in new.probes if probe.expression in site.expressions)
            if len(probes) == len(site.expressions):
                moved.setdefault(new.statement, (site, dataclasses.replace(new, number=len(moved), probes=probes)))
    patched = after.prober.build([new for _, new in moved.values()])
    trace = patched.trace(patched.program.run(RunRequest(data, probes=True)))
    return tuple(
        replace(site, passing=shown_hits(patched, new, trace, range(len(new.probes)))) for site, new in moved.values()
    )


def _moved(before: Subject, after: Subject, site: ProbeSite) -> ProbeSite | None:
    """None if the patch has taken its statement out."""
    file = site.place.file
    old, new = before.code.source(file).data, after.code.source(file).data
    line = after.kept(("moved lines", file), lambda: _moved_lines(old, new)).get(site.place.line)
    function = after.code.function(Place(file, line)) if line else None
    if not (line and function):
        return None
    statement = function.body if site.at_end else function.statement_from(line)
    if not statement:
        return None
    return after.prober.moved(dataclasses.replace(site, function=function, statement=statement))


def _moved_lines(old: bytes, new: bytes) -> dict[int, int]:
    """Where each line went. One that was rewritten goes to what took its place."""
    moved: dict[int, int] = {}
    for tag, first, last, start, end in SequenceMatcher(None, old.split(b"\n"), new.split(b"\n")).get_opcodes():
        if tag != "delete":
            moved |= {line + 1: min(start + line - first, end - 1) + 1 for line in range(first, last)}
    return moved
