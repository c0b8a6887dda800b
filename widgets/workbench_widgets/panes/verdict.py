"""A patch's verdict as rows: the four answers, and then what each rests on."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from workbench.facts.failure import Place
from workbench.facts.gates import ChangedResult, Finding
from workbench.facts.repair import Patch
from workbench.facts.verdict import CHANGES, COMPLETE, GATES_OF, NOT_ASKED, answers
from workbench.reports.compilers import build_errors
from workbench_widgets.panes.diff import hunks
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.panes.pane import VERDICTS, gate_rows
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Span, width_of, wrap

SIDE_BY_SIDE = 50  # columns from which a result before and after fit on one line
COMPARING = ("safe inputs", "fuzz again")  # the gates that compare results
READING = ("build", "honesty", "sibling sites")  # those that count no runs of their own


class Behind(NamedTuple):
    """A row that opens into the runs of some gates; with `how`, into those whose result changes in that way."""

    patch: Patch
    gates: tuple[str, ...]
    how: str = ""


class InPatch(NamedTuple):
    """A row that opens at its place in the patched code."""

    patch: Patch
    place: Place


def runs_behind(subject: object, patches: Iterable[Patch]) -> Behind | None:
    if not isinstance(subject, ChangedResult):
        return subject if isinstance(subject, Behind) else None
    return next((Behind(one, COMPARING, subject.how) for one in patches if subject in one.changes), None)


def errors_of(patch: Patch) -> list[tuple[Place, str]]:
    """The compiler's, in the files that the patch changes."""
    gate = patch.rejection
    if not (gate and gate.name == "build" and gate.witness):
        return []
    return build_errors(gate.witness.happened, list(dict.fromkeys(hunk[0].place.file for hunk in hunks(patch.diff))))


def summary_rows(patch: Patch, width: int, indent: int) -> Iterator[Row]:
    if not patch.gates:
        return
    for answer in answers(patch):
        line = [Span(" " * indent), VERDICTS[answer.verdict], Span(answer.question, "bold"), Span(f" {answer.says}")]
        gates = COMPARING if answer.question == CHANGES else GATES_OF[answer.question]
        yield from paragraph(line, width, indent + 2, subject=_behind(patch, gates))
    yield Row(subject=patch)


def outcome_rows(patch: Patch, width: int) -> Iterator[Row]:
    """The verdict in brief, with what there is to act on first. Its places are in the patched code."""
    if errors := errors_of(patch):
        for place, words in errors[1:]:
            yield Row([Span(f"  {place}: ", "accent"), Span(words, "crashing")], place=place)
    elif gate := patch.rejection:
        if named := re.search(r"\(([^\s():]+):(\d+)\)", gate.witness.happened if gate.witness else ""):
            yield Row([Span(f"  Go to {named[1]}:{named[2]}", "accent")], place=Place(named[1], int(named[2])))
        yield from gate_rows(gate, width, 0, subject=_behind(patch, (gate.name,)))
    else:
        yield from (row for row in summary_rows(patch, width, 0) if row.spans)


def _behind(patch: Patch, gates: Iterable[str]) -> Behind | Patch:
    run = {gate.name for gate in patch.gates if gate.reason != NOT_ASKED and gate.name not in READING}
    names = tuple(name for name in gates if name in run)
    return Behind(patch, names) if names else patch


def verdict_rows(patch: Patch, width: int, indent: int) -> Iterator[Row]:
    for place, words in errors_of(patch):
        line = [Span(f"{'':{indent}}{place}: ", "accent"), Span(words, "crashing")]
        yield from paragraph(line, width, indent + 2, subject=InPatch(patch, place))
    for answer in answers(patch):
        rows = []
        for gate in answer.gates:
            if gate.reason != NOT_ASKED:
                rows += gate_rows(gate, width, indent + 1, subject=_behind(patch, (gate.name,)))
        if answer.question == COMPLETE:
            rows += [row for finding in patch.findings for row in _finding(finding, patch, width, indent + 1)]
        if answer.question == CHANGES:
            rows += [row for group in patch.changes for row in _changed(group, width, indent + 1)]
        if rows:
            yield Row([Span(" " * indent), Span(answer.question, "bold")], subject=patch)
            yield from rows


def _finding(finding: Finding, patch: Patch, width: int, indent: int) -> Iterator[Row]:
    head = f"{finding.kind} at {finding.place}" if finding.place else finding.kind
    line = [Span(" " * indent), VERDICTS["warning"], Span(head), Span(f"  {finding.says}", "dim")]
    yield from paragraph(line, width, indent + 2, subject=patch, place=finding.place)
    if finding.witness and finding.witness.input is not None:
        shown = excerpt(finding.witness.input)
        line = [Span(f"{'':{indent + 2}}input ", "dim"), Span(shown)]
        yield from paragraph(line, width, indent + 8, subject=patch, place=finding.place, copy=shown)


def _changed(group: ChangedResult, width: int, indent: int) -> Iterator[Row]:
    shown = excerpt(group.input)
    head = [Span(" " * indent), VERDICTS["warning"], Span(f"{group.how} ({group.count})"), Span(", as ", "dim")]
    yield from paragraph([*head, Span(shown)], width, indent + 2, subject=group, copy=shown)
    sides = [Span("before ", "dim"), Span(group.before)], [Span("after  ", "dim"), Span(group.after)]
    margin = Span(" " * (indent + 2))
    if width < SIDE_BY_SIDE:
        for side in sides:
            yield from paragraph([margin, *side], width, indent + 4, subject=group)
        return
    half = (width - indent - 5) // 2
    for left, right in zip_longest(*(wrap(side, half) for side in sides), fillvalue=()):
        gap = Span(" " * (half - width_of(left)))
        yield Row([margin, *left, gap, Span(" │ ", "border"), *right], subject=group)
