"""The skills that this session wrote."""

from collections.abc import Iterator, Sequence

from workbench.skills.record import Skill, parse
from workbench_widgets.base import app_of
from workbench_widgets.panes.pane import Pane, aside
from workbench_widgets.rows import Row, arrow, paragraph
from workbench_widgets.text import Line, Span


class SkillsPane(Pane):
    TITLE = "Skills"
    HELP = (
        "What this session has learned, newest first: your corrections and, at the end, the accepted fix, the "
        "mutations that worked and the whole repair. An experience is only a record; the others act. "
        "Each is a Markdown file, which `workbench skills` lists. A skill stays unless you drop it."
    )

    def basis(self) -> object:
        return self.view_state.state.learned

    def hints(self) -> Line:
        return app_of(self).hints(("pick", "keep"), ("edit", "edit"), ("drop", "drop"))

    def build(self, width: int) -> Sequence[Row]:
        rows: list[Row] = []
        for age, skill in enumerate(reversed(self.view_state.state.learned)):
            record = parse(skill.name, skill.store, skill.text)
            rows += skill_rows(record, skill, skill.store, width, is_open=self.is_open(skill.name, default=age == 0))
        return rows or aside("Your corrections and the accepted fix are kept, and appear here.", width)


def skill_rows(skill: Skill, subject: object, remark: str, width: int, *, is_open: bool) -> Iterator[Row]:
    body, spans = f"{skill.body}\n{skill.name}", [arrow(is_open), Span(skill.header.title, "bold")]
    hidden = "" if is_open else body
    yield Row(spans, [Span(remark, "dim")], key=skill.name, folds=True, hidden=hidden, subject=subject, copy=skill.text)
    for line in filter(str.strip, body.splitlines()) if is_open else ():
        spans = [Span("  "), Span(line, "accent" if line.startswith("#") else "")]
        yield from paragraph(spans, width, 2, subject=subject, copy=skill.text)
