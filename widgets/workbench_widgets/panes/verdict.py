"""A patch's verdict as rows: the four answers, and then what each rests on."""

from collections.abc import Iterator
from itertools import zip_longest

from workbench.facts.gates import ChangedResult, Finding
from workbench.facts.repair import Patch
from workbench.facts.verdict import CHANGES, COMPLETE, NOT_ASKED, answers
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.panes.pane import VERDICTS, gate_rows
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Span, width_of, wrap

SIDE_BY_SIDE = 50  # columns from which a result before and after fit on one line


def summary_rows(patch: Patch, width: int, indent: int) -> Iterator[Row]:
    if not patch.gates:
        return
    for answer in answers(patch):
        line = [Span(" " * indent), VERDICTS[answer.verdict], Span(answer.question, "bold"), Span(f" {answer.says}")]
        yield from paragraph(line, width, indent + 2, subject=patch)
    yield Row(subject=patch)


def verdict_rows(patch: Patch, width: int, indent: int) -> Iterator[Row]:
    for answer in answers(patch):
        rows = []
        for gate in answer.gates:
            if gate.reason != NOT_ASKED:
                rows += gate_rows(gate, width, indent + 1, subject=patch)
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
