"""The groups that triage found. Opening one leads to its session, and quitting that leads back here."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.screen import Screen

from workbench_sessions.shelf import standing
from workbench_sessions.triage import Group, Inbox
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.menu import Choices
from workbench_widgets.frame import FrameApp
from workbench_widgets.rows import Row, RowView
from workbench_widgets.text import Line, Span, counted


class InboxScreen(Screen[None]):
    help = (
        "Inbox",
        "Crashes with the same kind of fault at the same line are one group. Groups that one patch cures are joined.",
        ("Moving", "Anywhere"),
    )

    def __init__(self, inbox: Inbox) -> None:
        super().__init__()
        self._inbox = inbox

    def compose(self) -> ComposeResult:
        groups = self._inbox.groups
        about = f" {counted(sum(len(one.files) for one in groups), 'crash file')} in {counted(len(groups), 'group')}"
        about += f"; {len(self._inbox.passing):,} more do not fail" * bool(self._inbox.passing)
        yield Bar(lambda _: [[Span(" workbench ", "bold accent"), Span(about)]], id="header")
        yield Choices(lambda _: [row for group in groups for row in _rows(group)], classes="framed")
        yield Bar(self._footer, id="footer")

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        left = app.hints(("open", "open"), ("search", "search"), ("copy", "copy the smallest file's path"))
        return [apart(left, app.hints(("help", "help"), ("quit", "quit")), width)]


class InboxApp(FrameApp):
    def __init__(self, inbox: Inbox) -> None:
        super().__init__()
        self._inbox = inbox
        self.chosen: Group | None = None

    def get_default_screen(self) -> Screen[None]:
        return InboxScreen(self._inbox)

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        if isinstance(event.row.subject, Group):
            self.chosen = event.row.subject
            self.exit()


def _rows(group: Group) -> Iterator[Row]:
    assert group.state
    patch, (first, *others) = group.state.accepted, group.failures
    outcome = Span(f"✓ {standing(group.state)}", "passing") if patch else Span(standing(group.state), "dim")
    line = [Span(f"{len(group.files):6,}  ", "bold"), Span(first.headline, "crashing")]
    yield Row(line, [outcome], subject=group, copy=str(group.files[0]))
    yield from (Row([Span(f"{'':8}also {one.headline}", "dim")]) for one in others)
    yield from [Row([Span(f"{'':8}{patch.summary}")])] if patch else ()
    yield Row()
