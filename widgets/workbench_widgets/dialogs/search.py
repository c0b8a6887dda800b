"""The one-line prompt of a search."""

from textual.app import ComposeResult
from textual.widgets import Input

from workbench_widgets.dialogs.dialog import Dialog
from workbench_widgets.dialogs.entry import Entry


class Search(Dialog[str]):
    def compose(self) -> ComposeResult:
        yield Entry(placeholder="Search this pane; enter finds, esc closes")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
