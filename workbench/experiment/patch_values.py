"""The crashing input's values before a patch, beside the same input's after it."""

import dataclasses
from difflib import SequenceMatcher

from msgspec.structs import replace

from workbench.experiment.lab import Lab
from workbench.experiment.values import probed_build, shown_hits
from workbench.facts.contrast import Site
from workbench.facts.failure import Place
from workbench.facts.state import State
from workbench.languages.sites import ProbeSite
from workbench.runtime.wire import RunRequest


def values_after(state: State, lab: Lab) -> tuple[Site, ...]:
    if not (state.patch and state.contrast.sites):
        return ()
    patched = replace(state, base=state.patch.diff)
    lines = {file: _moved_lines(lab.source(state, file), new or b"") for file, new in lab.changes(patched.base).items()}
    before = {point.place: point for point in probed_build(state, lab).points}
    points: list[ProbeSite] = []
    shown: list[Site] = []
    for shown_site in state.contrast.sites:
        old, file = before.get(shown_site.place), shown_site.place.file
        line = lines[file].get(shown_site.place.line) if file in lines else shown_site.place.line
        function = lab.code(patched).function(Place(file, line)) if line else None
        statement = function and line and (function.body if old and old.at_end else function.statement_from(line))
        if (
            old
            and function
            and statement
            and shown_site.crashing
            and not any(one.statement == statement for one in points)
        ):
            probes = tuple(probe for probe in old.probes if probe.expression in shown_site.expressions)
            moved = dataclasses.replace(old, number=len(points), function=function, statement=statement, probes=probes)
            points.append(lab.language(state).moved(patched, lab, moved))
            shown.append(shown_site)
    data = state.contrast.variants[state.contrast.crashing or 0].data
    probed = lab.language(state).probed(patched, lab, points)
    trace = probed.trace(probed.program.run(RunRequest(data, probes=True)))
    return tuple(
        replace(shown_site, passing=shown_hits(probed, point, trace, range(len(point.probes))))
        for shown_site, point in zip(shown, points, strict=True)
    )


def _moved_lines(old: bytes, new: bytes) -> dict[int, int]:
    """Where each line went. One that was rewritten goes to what took its place."""
    spans = SequenceMatcher(None, old.split(b"\n"), new.split(b"\n")).get_opcodes()
    return {
        line + 1: min(start + line - first, end - 1) + 1
        for tag, first, last, start, end in spans
        for line in range(first, last)
        if tag != "delete"
    }
