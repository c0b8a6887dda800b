"""Compile probes into the sources."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from workbench.code.edits import Edit, include
from workbench.code.index import Code
from workbench.code.source import Source
from workbench.code.syntax import LOOPS, condition, line_of
from workbench.languages.c.reads import UNREADABLE, read_of
from workbench.languages.c.splice import before, insertion, marked
from workbench.languages.c.types import Scope
from workbench.languages.sites import Probe, ProbeSite


@dataclass(frozen=True, eq=False)
class NativeSite(ProbeSite):
    """A probe site whose names and types are known."""

    scope: Scope

    def element_size(self, probe: Probe) -> int:
        target = self.scope.target(probe.type)
        return target.size if target else 0


def marks(sites: Sequence[NativeSite]) -> dict[Source, dict[int, int]]:
    """For each source, the line of each mark in it."""
    found: dict[Source, dict[int, int]] = {}
    for site in sites:
        lines = found.setdefault(site.function.source, {})
        for column in range(len(site.probes)):
            lines[site.mark(column)] = site.place.line
            lines[site.mark(column, force=True)] = site.place.line
    return found


def render(code: Code, sites: Sequence[NativeSite], source: Source, dropped: Collection[int]) -> list[Edit]:
    """The edits that put a source's probes in, without the parts whose marks are dropped."""
    edits = []
    expressions: list[str] = []
    for site in sites:
        if site.function.source is not source:
            continue
        expressions += [probe.expression for probe in site.probes]
        if any(site.mark(column) not in dropped for column in range(len(site.probes))):
            body = _forcing(site, dropped) + _reading(code, site, dropped)
            edits.append(_placed(site, f"if (__wb_site({site.number}, {len(site.probes)})) {{{body}}}"))
    return edits + limits_header(source, expressions)


def _forcing(site: NativeSite, dropped: Collection[int]) -> str:
    """Code that gives a probe's expression the value that the run asks for."""
    lines = []
    for column, probe in enumerate(site.probes):
        mark = site.mark(column, force=True)
        if probe.forceable and mark not in dropped and site.mark(column) not in dropped:
            lines.append(marked(mark, f"if (__wb_forced_probe == {mark}) {probe.expression} = __wb_forced_value;"))
    return "".join(lines)


def _reading(code: Code, site: NativeSite, dropped: Collection[int]) -> str:
    lines = []
    for column, probe in enumerate(site.probes):
        mark = site.mark(column)
        read = UNREADABLE if mark in dropped else read_of(code, site.scope, probe)
        lines.append(marked(mark, read))
    return "".join(lines)


def _placed(site: NativeSite, reads: str) -> Edit:
    """A loop is probed each time that its condition is."""
    if site.at_end:
        return insertion(site.statement.end_byte - 1, site.place.line, reads)
    if site.statement.type in LOOPS and (test := condition(site.statement)) and test.type != "declaration":
        return insertion(test.start_byte, line_of(test), f"__extension__ ({{{reads}\n}}),")
    return before(site.statement, reads)


def limits_header(source: Source, code: Sequence[str]) -> list[Edit]:
    """As `include`, but with the line numbers put back."""
    if not re.search("INT_M|LONG_M", " ".join(code)):
        return []
    return [
        insertion(start, source.data.count(b"\n", 0, start) + 1, new.decode())
        for start, _, new in include(source, "limits.h")
    ]
