"""What a learner reads: the story, why a patch is wrong, and at the end the rule and the author's fix."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from workbench_sessions.workshop.lesson import Lesson
from workbench_sessions.workshop.marking import Mark
from workbench_widgets.dialogs.dialog import Page
from workbench_widgets.panes.diff import hunks
from workbench_widgets.panes.inputs import DIVIDER, excerpt
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Line, Span, fit, width_of, wrap

LABEL = 8
_SIGNS = {"+": "added", "-": "removed", " ": "dim"}


def story_page(lesson: Lesson, hints: tuple[str, ...]) -> Page:
    text = "\n\n".join([lesson.story, *(f"Hint: {hint}" for hint in hints)])
    return Page(lesson.plan.title, lambda width: list(_prose(text, width)))


def rule_page(lesson: Lesson, own: bytes) -> Page:
    """`own` is the learner's accepted patch, if the lesson asked for one."""
    text = f"{lesson.rule}\n\nThis weakness is CWE-{lesson.plan.cwe}."
    solution = lesson.solution

    def rows(width: int) -> list[Row]:
        return [*_prose(text, width), *(_side_by_side(own, solution, width) if own and solution else ())]

    return Page("The rule", rows)


def witness_page(mark: Mark) -> Page:
    def rows(width: int) -> Iterator[Row]:
        yield from (*paragraph([Span(mark.words, "bold crashing")], width), Row())
        lines = [("hint", mark.hint, "cause")]
        if shown := mark.shown:
            lines[:0] = (
                ("input", excerpt(shown.input), ""),
                ("before", shown.before, ""),
                ("after", shown.after, "bold"),
            )
        for label, text, style in lines:
            yield from paragraph([Span(label.ljust(LABEL), "dim"), Span(text, style)], width, LABEL, copy=text)

    return Page("Not yet", lambda width: list(rows(width)))


def _side_by_side(own: bytes, solution: bytes, width: int) -> Iterator[Row]:
    half = (width - 3) // 2
    yield from (Row(), Row([Span(fit("Your fix", half), "bold"), DIVIDER, Span("The author's", "bold")]))
    for left, right in zip_longest(_column(own, half), _column(solution, half), fillvalue=()):
        yield Row([*left, Span(" " * (half - width_of(left))), DIVIDER, *right])


def _column(diff: bytes, width: int) -> Iterator[Line]:
    """The changed lines, each with its neighbours."""
    for hunk in hunks(diff):
        near = [line for at, line in enumerate(hunk) if any(one.sign != " " for one in hunk[max(at - 1, 0) : at + 2])]
        margin = min((len(line.text) - len(line.text.lstrip()) for line in near if line.text.strip()), default=0)
        yield from ([Span(fit(str(line.place), width), "accent")] for line in near[:1])
        for line in near:
            yield from wrap([Span(f"{line.sign} {line.text[margin:]}", _SIGNS[line.sign])], width, 4)


def _prose(markdown: str, width: int) -> Iterator[Row]:
    """Paragraphs, `code`, and indented blocks. Nothing else in it is acted on."""
    for at, block in enumerate(re.split(r"\n\s*\n", markdown)):
        yield from [Row()] * bool(at)
        if block.startswith("    "):
            yield from (Row([Span(line, "string")]) for line in block.splitlines())
            continue
        for item in re.split(r"\n(?=[-*] )", block):
            pieces = " ".join(item.split()).split("`")
            line = [Span(f"`{piece}`", "string") if n % 2 else Span(piece) for n, piece in enumerate(pieces)]
            yield from paragraph(line, width, 2 if item.startswith(("- ", "* ")) else 0)
