"""The one-line prompt of a search."""

from textual.app import ComposeResult
from textual.widgets import Input

from workbench_widgets.dialogs.dialog import Dialog


class Search(Dialog[str]):
    def compose(self) -> ComposeResult:
        yield Input(placeholder="Search this pane; enter finds, esc closes")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
