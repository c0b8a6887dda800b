"""The commit as it is proposed: its branch and message to edit, and its diff to read."""

from collections.abc import Awaitable, Callable, Iterator
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Label

from workbench.diffs import make_diff
from workbench.errors import WorkbenchError
from workbench.handover.commit import Draft
from workbench.visible import visible
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Dialog, Sheet, fixed_hint
from workbench_widgets.dialogs.entry import Entry
from workbench_widgets.dialogs.text_editor import Area
from workbench_widgets.editor import edit
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import EDITING, FORMS
from workbench_widgets.panes.diff import diff_rows
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.screens.tool import STYLESHEETS
from workbench_widgets.text import Span


class CommitDialog(Dialog[bool]):
    CSS_PATH = STYLESHEETS  # type: ignore[assignment]
    AUTO_FOCUS = "#message"
    BINDINGS: ClassVar[list[BindingType]] = bindings(EDITING + FORMS)

    def __init__(self, draft: Draft, commit: Callable[[str, str], Awaitable[object]]) -> None:
        """`commit` gets the branch and the message, and raises WorkbenchError to refuse them."""
        super().__init__()
        self._draft, self._commit = draft, commit
        self._branch = Entry(draft.branch, select_on_focus=False)
        self.message = Area(draft.message, id="message")

    def compose(self) -> ComposeResult:
        title = [Span(" Commit ", "bold accent"), Span(" on a new branch from HEAD. Nothing is pushed.")]
        hints = [*app_of(self).hints(("save", "commit"), ("editor", "$EDITOR")), *fixed_hint("tab", "diff, branch")]
        yield Bar(lambda _: [title], id="header")
        yield from (Horizontal(Label("Branch"), self._branch, classes="field"), self.message)
        yield Sheet(lambda width: list(self._rows(width)), classes="framed")
        yield Bar(lambda width: [apart(hints, fixed_hint("esc", "cancel", "screen.close"), width)], id="footer")

    def action_editor(self) -> None:
        try:
            self.message.text = visible(edit(self.app, self.message.text.encode(), "COMMIT_EDITMSG"))
        except WorkbenchError as error:
            app_of(self).complain(error)

    @work(exclusive=True)
    async def action_save(self) -> None:
        try:
            await self._commit(self._branch.value.strip(), self.message.text)
        except WorkbenchError as error:
            app_of(self).complain(error)
        else:
            self.dismiss(True)

    def _rows(self, width: int) -> Iterator[Row]:
        draft = self._draft
        yield from paragraph([Span("Files: ", "dim"), Span(", ".join(draft.changes))], width, 2)
        yield from paragraph([Span(draft.test, "passing" if draft.has_test else "warning")], width, 2)
        if draft.doubt:
            yield from paragraph([Span(draft.doubt, "warning")], width, 2)
        for file, versions in draft.changes.items():
            yield Row()
            yield from diff_rows(make_diff({file: versions}), width, split=False, context=3, subject=None)
