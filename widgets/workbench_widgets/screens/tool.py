"""A screen that is opened from a session for one job, and that escape leaves."""

from collections.abc import Awaitable, Callable
from pathlib import PurePath
from typing import ClassVar, TypeVar

from textual import work
from textual.binding import Binding, BindingType
from textual.screen import Screen

from workbench.errors import Cancelled, WorkbenchError
from workbench_sessions.steering import Steering, own_faults_explained
from workbench_themes import DIALOG_STYLESHEET
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import fixed_hint
from workbench_widgets.text import Line, Span, cut, width_of

T = TypeVar("T")
TICK_SECONDS = 0.2
STYLESHEETS: list[str | PurePath] = [DIALOG_STYLESHEET, DIALOG_STYLESHEET.with_name("tools.tcss")]


class ToolScreen(Screen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", show=False, priority=True)]
    CSS_PATH = STYLESHEETS
    help: tuple[str, str, tuple[str, ...]]

    def __init__(self, steering: Steering) -> None:
        super().__init__()
        self.steering = steering
        self.waiting = 0  # flows that have not ended
        self.header = Bar(self._header, id="header")
        self.footer = Bar(self._footer, id="footer")

    def caption(self) -> str:
        return ""

    def hints(self) -> list[tuple[str, str]]:
        """The likeliest first, since a narrow screen drops the last."""
        return []

    def on_mount(self) -> None:
        self.set_interval(TICK_SECONDS, self.header.update)

    def on_descendant_focus(self) -> None:
        self.footer.update()

    def action_close(self) -> None:
        if self.waiting:
            self.steering.drive("stop")
        self.leave(None)

    def leave(self, result: T | None) -> None:
        if self.is_current:
            self.dismiss(result)

    def action_next_part(self) -> None:
        self.focus_next()

    def attempt(self, flow: Callable[[], Awaitable[object]]) -> None:
        self.waiting += 1
        self.app.clear_notifications()
        self._attempt(flow)

    @work
    async def _attempt(self, flow: Callable[[], Awaitable[object]]) -> None:
        try:
            with own_faults_explained():
                await flow()
        except WorkbenchError as error:
            app_of(self).complain(error)
        except Cancelled:
            app_of(self).tell("Cancelled.")
        finally:
            self.waiting -= 1
        self.header.update()
        self.footer.update()

    def _header(self, width: int) -> list[Line]:
        is_busy = self.waiting and self.steering.moment.busy
        busy = [Span(f"{cut(self.steering.progress or 'Running', width // 2)}… ", "cause")] if is_busy else []
        title = Span(f" {self.help[0]} ", "bold accent")
        return [apart([title, Span(cut(f" {self.caption()}", width - width_of([title, *busy]) - 1))], busy, width)]

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        right = [*app.hints(("help", "help")), *fixed_hint("esc", "back", "screen.close")]
        return [apart(app.hints(*self.hints()), right, width)]
