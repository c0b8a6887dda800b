"""Every patch of the session, and how one differs from another."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import BindingType

from workbench.diffs import make_diff
from workbench.facts.repair import Patch
from workbench_sessions.controller import Controller
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Sheet
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import ATTEMPTS
from workbench_widgets.panes.diff import diff_rows, hunks
from workbench_widgets.panes.patch import STATUS
from workbench_widgets.panes.verdict import summary_rows
from workbench_widgets.rows import Row, RowView
from workbench_widgets.screens.tool import ToolScreen
from workbench_widgets.text import Span

SIDE_BY_SIDE = 120  # columns


class Chosen(NamedTuple):
    action: str
    patch: Patch


class AttemptsScreen(ToolScreen[Chosen]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(ATTEMPTS)
    help = (
        "Attempts",
        "Every patch that was saved or judged in this session, the latest first. Below is how the selected one "
        "differs from the original, or from the one that you have marked.\n◆ the one to compare with",
        ("Attempts", "Moving"),
    )

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._patches = controller.patches
        self._sources = controller.session.lab.sources
        self._marked: Patch | None = None
        self._list = Sheet(lambda _: list(map(self._row, self._patches)), id="attempts", classes="framed")
        self._detail = Sheet(lambda width: list(self._compared(width)), classes="framed")

    def compose(self) -> ComposeResult:
        yield from (self.header, self._list, self._detail, self.footer)

    def on_mount(self) -> None:
        self._show()

    def hints(self) -> list[tuple[str, str]]:
        own = [("attempt_mark", "compare with this"), ("attempt_use", "use"), ("attempt_edit", "edit")]
        return [*own, ("attempt_try", "try"), ("next_part", "pane")]

    def on_row_view_moved(self, event: RowView.Moved) -> None:
        if event.view is self._list:
            self._show()

    def action_attempt_mark(self) -> None:
        self._marked = None if self._marked is self._selected else self._selected
        self._list.invalidate()
        self._show()

    def action_attempt_use(self) -> None:
        self.leave(Chosen("use", self._selected))

    def action_attempt_edit(self) -> None:
        self.leave(Chosen("edit", self._selected))

    def action_attempt_try(self) -> None:
        self.leave(Chosen("try", self._selected))

    @property
    def _selected(self) -> Patch:
        return self._patches[self._list.cursor]

    def _show(self) -> None:
        against = f"Against ◆ {self._marked.summary}" if self._marked else "Against the original"
        self._detail.border_title = app_of(self).painter.content([Span(against, "bold")])
        self._detail.invalidate()

    def _row(self, patch: Patch) -> Row:
        lines = [line for hunk in hunks(patch.diff) for line in hunk]
        added, removed = (sum(line.sign == sign for line in lines) for sign in "+-")
        status = Span(f"✖ {patch.rejection.name}", "crashing") if patch.rejection else STATUS[patch.status]
        if patch.status == "proposed" and patch.gates:
            status = Span(f"· {len(patch.gates)} gates so far", "dim")
        spans = [Span("◆ " if patch is self._marked else "  ", "cause"), Span(patch.summary)]
        return Row(spans, [Span(f"{patch.proposer}  +{added} -{removed}  ", "dim"), status])

    def _compared(self, width: int) -> Iterator[Row]:
        sources = self._sources
        old = sources.changes(self._marked.diff if self._marked else b"")
        new = sources.changes(self._selected.diff)
        versions = {
            file: (old.get(file, sources.original(file)), new.get(file, sources.original(file))) for file in old | new
        }
        if diff := make_diff(versions):
            yield from diff_rows(diff, width, split=width >= SIDE_BY_SIDE, context=2, subject=None)
        else:
            yield Row([Span("Move to another attempt to compare it with this one.", "dim")])
        yield Row()
        yield from summary_rows(self._selected, width, 0)
