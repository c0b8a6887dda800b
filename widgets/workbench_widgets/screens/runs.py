"""The runs behind a count in a verdict."""

from collections import Counter
from collections.abc import Sequence

from textual.app import ComposeResult

from workbench.facts.trial import Compared
from workbench_sessions.controller import Controller
from workbench_widgets.dialogs.dialog import Sheet
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.panes.source import LazyRows
from workbench_widgets.panes.verdict import Behind
from workbench_widgets.rows import Row, RowView
from workbench_widgets.screens.tool import ToolScreen
from workbench_widgets.screens.trial import TrialScreen
from workbench_widgets.text import Span, fit

LABEL = 12


class RunsScreen(ToolScreen[None]):
    help = (
        "Runs",
        "The inputs that this part of the verdict rests on, each run again before and after the patch. An input that "
        "a search ran twice is listed once. Open one to see all of its output.\n≠ the patch changes the result",
        ("Moving",),
    )

    def __init__(self, controller: Controller, behind: Behind) -> None:
        super().__init__(controller)
        self._behind = behind
        self.runs: list[Compared] | None = None
        self._sheet = Sheet(self._rows, classes="framed")

    def compose(self) -> ComposeResult:
        yield from (self.header, self._sheet, self.footer)

    def on_mount(self) -> None:
        self.attempt(self._run)

    def caption(self) -> str:
        runs = self.runs or []
        labels = Counter("test" if one.data is None else one.label for one in runs)
        counts = ", ".join(f"{count:,} {label}" for label, count in labels.items())
        return f"{counts}; {sum(one.differs for one in runs):,} differ" if runs else ", ".join(self._behind.gates)

    def hints(self) -> list[tuple[str, str]]:
        return [("open", "whole output"), ("search", "search"), ("copy", "copy")]

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        if isinstance(run := event.row.subject, Compared) and run.data is not None:
            self.app.push_screen(TrialScreen(self.steering, run.data, self._behind.patch.diff))

    async def _run(self) -> None:
        from workbench.stages.trial import runs_of

        patch, gates, how = self._behind
        self.runs = await self.steering.local.call(lambda state, lab: runs_of(state, lab, patch, gates, how))
        self._sheet.invalidate()

    def _rows(self, width: int) -> Sequence[Row]:
        if not (runs := self.runs):
            return [Row([Span("Running them again…" if runs is None else "This rests on no run.", "dim")])]
        column = (width - LABEL - 4) // 3

        def cells(*texts: str, style: str = "") -> list[Span]:
            return [Span(fit(text, column - 1) + " ", style) for text in texts]

        def row(index: int) -> Row:
            if not index:
                return Row([Span("  "), *cells("input", "before", "after", style="bold")])
            run = runs[index - 1]
            name = run.label if run.data is None else excerpt(run.data)
            spans = [Span("≠ " if run.differs else "  ", "bold cause"), *cells(name, run.before, run.after)]
            return Row(spans, [Span("test" if run.data is None else run.label, "dim")], subject=run, copy=name)

        return LazyRows(len(runs) + 1, row)
