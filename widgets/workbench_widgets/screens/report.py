"""What a report says, on show while its commands are guessed."""

from textual.app import ComposeResult
from textual.screen import Screen

from workbench_widgets.panes.unmatched import reported_frames
from workbench_widgets.rows import Row, RowView


class ReportScreen(Screen[None]):
    def __init__(self, report: str) -> None:
        super().__init__()
        self._report = report

    def compose(self) -> ComposeResult:
        yield _Frames(self._report)


class _Frames(RowView):
    def __init__(self, report: str) -> None:
        super().__init__(classes="framed")
        self._report = report

    def build(self, width: int) -> list[Row]:
        return list(map(Row, reported_frames(self._report)))
