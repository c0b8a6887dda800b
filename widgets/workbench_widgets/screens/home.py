"""With no report: recent sessions, the demos, and a place to paste."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from textual import events, work
from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from workbench.demos import Demo, list_demos
from workbench.errors import WorkbenchError
from workbench.model.providers import WHAT_IT_ADDS
from workbench.settings import read_settings
from workbench_sessions.shelf import recent_sessions, standing
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.menu import Choices
from workbench_widgets.rows import Row, RowView, paragraph
from workbench_widgets.text import Line, Span, counted, fit

RECENT = 8
FILE = "file"
MODEL = "model"


@dataclass(frozen=True)
class Recent:
    path: Path
    project: str
    headline: str
    outcome: Span


class HomeScreen(Screen[None]):
    help = (
        "Home",
        "Paste a crash report anywhere on this screen, open one from a file, resume a session, or try a demo. "
        "From a shell: workbench REPORT, or pipe the report in.",
        ("Moving", "Anywhere"),
    )

    @dataclass
    class Chosen(Message):
        what: Path | Demo | str | None  # a session, a demo, a report's text, or None to ask for a file

    def __init__(self) -> None:
        super().__init__()
        self._recent: list[Recent] = []
        self._list = Choices(lambda width: list(self._rows(width)), classes="framed")

    def compose(self) -> ComposeResult:
        title = [Span(" workbench ", "bold accent"), Span(" from a crash report to a fix that you can trust", "dim")]
        yield Bar(lambda _: [title], id="header")
        yield self._list
        yield Bar(self._footer, id="footer")

    def on_mount(self) -> None:
        self.call_after_refresh(self._read_recent)

    @work(thread=True)
    def _read_recent(self) -> None:
        self._recent = [_summary(path) for path in recent_sessions()[:RECENT]]
        self.call_later(self._list.invalidate)

    def on_paste(self, event: events.Paste) -> None:
        self.post_message(self.Chosen(event.text))

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        subject = event.row.subject
        if subject == MODEL:
            self._set_up_model()
        else:
            self.post_message(self.Chosen(subject if isinstance(subject, Path | Demo) else None))

    @work(exclusive=True, group=MODEL)
    async def _set_up_model(self) -> None:
        from workbench_widgets.model_setup import set_up_model

        await set_up_model(app_of(self))
        self._list.invalidate()

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        left = app.hints(("open", "open"), ("down", "down"), ("up", "up"))
        return [apart(left, app.hints(("command_palette", "palette"), ("help", "help"), ("quit", "quit")), width)]

    def _rows(self, width: int) -> Iterator[Row]:
        yield Row([Span("Your own crash", "bold")])
        yield from paragraph([Span("  Paste a sanitizer's report or a stack trace here, or", "dim")], width, 2)
        yield Row([Span("  Open a report file…")], key=FILE, subject=FILE)
        yield from (Row(), Row([Span("Demos", "bold"), Span("  really built, crashed and repaired", "dim")]))
        for demo in list_demos():
            yield Row([Span(f"  {fit(demo.name, 14)} ", "accent"), Span(demo.title)], key=demo.name, subject=demo)
        yield from (Row(), *_model_rows(width))
        if self._recent:
            yield from (Row(), Row([Span("Recent sessions", "bold")]))
        for recent in self._recent:
            spans = [Span(f"  {fit(recent.project, 14)} ", "accent"), Span(recent.headline)]
            right = [
                recent.outcome._replace(text=fit(recent.outcome.text, 12)),
                Span(f"{_age(recent.path):>12}", "dim"),
            ]
            yield Row(spans, right, key=recent.path, subject=recent.path)


def _model_rows(width: int) -> Iterator[Row]:
    try:
        name = read_settings().model.name
    except WorkbenchError:
        name = "config.toml cannot be used"
    yield Row([Span("Model", "bold"), Span(f"  {name or 'none, so nothing is sent anywhere'}", "dim")])
    if not name:
        yield from paragraph([Span(f"  {WHAT_IT_ADDS}", "dim")], width, 2)
    yield Row([Span("  Set up a model…")], key=MODEL, subject=MODEL)


def _summary(path: Path) -> Recent:
    from workbench_sessions.export import Recording

    try:
        state = Recording.read(path).timeline.state
    except WorkbenchError:
        return Recent(path, path.stem, "", Span("✖ unreadable", "crashing"))
    mark, style = ("✓", "passing") if state.accepted else ("✖", "crashing") if state.finished else ("▸", "accent")
    outcome = Span(f"{mark} {standing(state)}", style)
    return Recent(path, state.job.project, state.failure.headline if state.failure else "", outcome)


def _age(path: Path) -> str:
    seconds = time.time() - path.stat().st_mtime if path.exists() else 0
    for unit, length in (("day", 86400), ("hour", 3600), ("min", 60)):
        if seconds >= length:
            number = int(seconds // length)
            return f"{number} min ago" if unit == "min" else f"{counted(number, unit)} ago"
    return "just now"
