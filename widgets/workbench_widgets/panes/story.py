"""The story of the bug, on one screen. Each line leads to its evidence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from workbench.facts.failure import Place
from workbench.facts.repair import Patch
from workbench.facts.verdict import answers
from workbench.handover import blocks
from workbench.handover.beats import beats
from workbench.handover.ending import fallen, next_thing, patch_told, unchecked
from workbench_widgets.base import app_of
from workbench_widgets.panes.diff import DiffLine, diff_rows, first_change, hunks
from workbench_widgets.panes.pane import VERDICTS, Pane, aside
from workbench_widgets.panes.patch import STATUS
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Line, Span, counted, decoded
from workbench_widgets.view_state import cause_of

LABEL = 10
DIFF_LINES = 12
TALL = 30  # rows from which the diff has its context, and the text keeps clear of the labels
_LABELS = {"Cause": "bold cause", "Failure": "bold crashing", "Unchecked": "bold warning", "Next": "bold accent"}
_TURNS = {"Input": 3, "Value": 3, "Cause": 1, "Failure": 1}
_SIGNS = {"+": "added", "-": "removed"}


@dataclass(frozen=True)
class Lead:
    """A row's subject: the pane that has its evidence."""

    pane: str


@dataclass
class _Part:
    rows: list[Row]
    least: int  # rows that it keeps, however small the pane is
    turn: int = 0  # the parts with the highest give way first


class StoryPane(Pane):
    TITLE = "Story"
    HELP = (
        "What goes wrong and why, from the runs: where the input came in, the value that went bad, the check that is "
        "missing, and the failure. The twin is the most similar input that passes. Then come the patch and its "
        "verdict, or the patches that fell; what is still unchecked; and the next thing to do. Open a line for its "
        "evidence."
        "\n✓ good   ✖ bad   ! look at this   – not known"
    )
    _built_height = 0

    def basis(self) -> object:
        return self.view_state.state

    def hints(self) -> Line:
        return app_of(self).hints(("open", "evidence for the line"), ("down", "down"), ("copy", "copy"))

    def on_resize(self) -> None:
        if self.size.height != self._built_height:
            self.invalidate()

    def build(self, width: int) -> Sequence[Row]:
        state, self._built_height = self.view_state.state, self.size.height
        if not (told := beats(state)):
            return aside("The story begins when the failure is read or reproduced.", width)
        parts = [
            _Part(self._told(one.label, one.words, width, one.evidence, one.place), 2, _TURNS[one.label])
            for one in told
        ]
        patch = patch_told(state)
        parts += [_gap(), *(self._patch(patch, width) if patch else self._without_patch(width)), _gap()]
        if doubts := unchecked(state):
            parts.append(_Part(self._told("Unchecked", " ".join(doubts), width, "patch"), 2, 2))
        step = next_thing(state)
        keys = [Span(f"  [{app_of(self).keys[step.action]}]", "bold accent")]
        parts.append(_Part(self._labelled("Next", [*_spans(step.words), *keys], width, "patch"), 3))
        return _fitted(parts, self.size.height)

    def _without_patch(self, width: int) -> Iterator[_Part]:
        state = self.view_state.state
        best = fallen(state)
        if not best:
            words = "None. Nothing gave a reason for an edit, so none was tried." if state.finished else "None yet."
            yield _Part(self._told("Patch", words, width, "patch"), 2)
            return
        yield _Part(
            self._told("Patch", f"None is accepted. The best of {len(state.patches)} tried:", width, "patch"), 1
        )
        for rank, (patch, why) in enumerate(best):
            mark = VERDICTS["rejected"] if patch.status == "rejected" else Span("? ", "bold warning")
            line = [Span("  "), mark, Span(f"{patch.summary or 'A patch'}. ", "bold"), *_spans(why)]
            yield _Part(paragraph(line, width, 4, place=first_change(patch.diff), subject=Lead("patch")), 1, 1 + rank)
            yield _Part(_changes(patch, None), 0, 4 + rank)

    def _patch(self, patch: Patch, width: int) -> Iterator[_Part]:
        status, cause = STATUS[patch.status], cause_of(self.view_state.state)
        level = f", {patch.confidence.level} confidence" if patch.confidence and patch.status != "rejected" else ""
        head = [status, Span(level, status.style), Span(f"  {patch.summary}")]
        yield _Part(self._labelled("Patch", head, width, "patch", first_change(patch.diff)), 1, 4)
        if self.size.height >= TALL:
            yield _Part(list(diff_rows(patch.diff, width, split=False, context=2, subject=Lead("patch"))), 2, 5)
            yield _gap()
        else:
            yield _Part(_changes(patch, cause), 2, 3)
        for answer in answers(patch) if patch.gates else ():
            line = [VERDICTS[answer.verdict], Span(answer.question, "bold"), Span(f" {answer.says}")]
            matters = answer.verdict in ("rejected", "warning")
            yield _Part(paragraph(line, width, 2, subject=Lead("patch")), 1, 2 if matters else 4)

    def _told(self, label: str, words: blocks.Line, width: int, pane: str, place: Place | None = None) -> list[Row]:
        return self._labelled(label, _spans(words), width, pane, place)

    def _labelled(self, label: str, line: Line, width: int, pane: str, place: Place | None = None) -> list[Row]:
        head = Span(label.ljust(LABEL), _LABELS.get(label, "bold"))
        hang = LABEL if self.size.height >= TALL else 2
        return paragraph([head, *line], width, hang, key=label, place=place, subject=Lead(pane))


def _changes(patch: Patch, cause: Place | None) -> list[Row]:
    """Only the lines that it adds and removes, those nearest the cause first."""

    def remoteness(hunk: list[DiffLine]) -> float:
        near = (abs(line.place.line - cause.line) for line in hunk if cause and line.place.file == cause.file)
        return min(near, default=math.inf)

    ordered = sorted(hunks(patch.diff), key=remoteness)
    lines = [line for hunk in ordered for line in hunk if line.sign != " " and line.text.strip()]
    margin = min((len(line.text) - len(line.text.lstrip()) for line in lines), default=0)
    rows = []
    for at, line in enumerate(lines[:DIFF_LINES]):
        spans = [Span("  "), Span(f"{line.sign} {line.text[margin:]}", _SIGNS[line.sign])]
        where = () if at else [Span(f"{line.place.file.rpartition('/')[2]}:{line.place.line}", "dim")]
        rows.append(Row(spans, where, place=line.place, subject=Lead("patch"), copy=decoded(patch.diff)))
    if more := len(lines[DIFF_LINES:]):
        rows.append(Row([Span(f"  and {counted(more, 'more line')}", "dim")], subject=Lead("patch")))
    return rows


def _gap() -> _Part:
    return _Part([Row()], 0, 9)


def _fitted(parts: list[_Part], height: int) -> list[Row]:
    """Rows are given up, the least needed first, until the end of the story is in sight too."""
    kept = [len(part.rows) for part in parts]
    while height and sum(kept) > height:
        spare = [at for at, part in enumerate(parts) if kept[at] > part.least]
        if not spare:
            break
        kept[max(spare, key=lambda at: (parts[at].turn, kept[at]))] -= 1
    rows = []
    for part, count in zip(parts, kept, strict=True):
        rows += part.rows[:count]
        if 0 < count < len(part.rows):
            rows[-1] = replace(rows[-1], spans=[*rows[-1].spans, Span("…", "dim")])
    return rows


def _spans(words: blocks.Line) -> list[Span]:
    """Code keeps its backticks, so that it stands out with no colour too."""
    return [Span(f"`{one}`", "string") if isinstance(one, blocks.Code) else Span(one) for one in blocks.spans(words)]
