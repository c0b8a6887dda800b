"""The skills that this session wrote."""

from collections.abc import Sequence

from workbench.skills.record import parse
from workbench_widgets.base import app_of
from workbench_widgets.panes.pane import Pane, aside
from workbench_widgets.rows import Row, arrow, paragraph
from workbench_widgets.text import Line, Span


class SkillsPane(Pane):
    TITLE = "Skills"
    HELP = (
        "What this session has learned, newest first: a skill for each of your corrections and, at the end, the "
        "mutations that worked and an experience of the whole repair. Each is a Markdown file, which "
        "`workbench skills` lists. A skill stays unless you drop it."
    )

    def basis(self) -> object:
        return self.scene.state.learned

    def hints(self) -> Line:
        return app_of(self).hints(("pick", "keep"), ("edit", "edit"), ("drop", "drop"))

    def build(self, width: int) -> Sequence[Row]:
        rows = []
        for age, skill in enumerate(reversed(self.scene.state.learned)):
            is_open = self.is_open(skill.name, default=age == 0)
            record = parse(skill.name, skill.store, skill.text)
            body = f"{record.body}\n{skill.name}"
            spans, right = [arrow(is_open), Span(record.header.title, "bold")], [Span(skill.store, "dim")]
            rows.append(
                Row(
                    spans,
                    right,
                    key=skill.name,
                    folds=True,
                    hidden="" if is_open else body,
                    subject=skill,
                    copy=skill.text,
                )
            )
            for line in filter(str.strip, body.splitlines()) if is_open else ():
                spans = [Span("  "), Span(line, "accent" if line.startswith("#") else "")]
                rows += paragraph(spans, width, 2, subject=skill, copy=skill.text)
        return rows or aside("Each correction that you make becomes a skill, and appears here.", width)
