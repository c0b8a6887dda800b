"""Panes between bars, kept up to date with whatever is being steered."""

import time
from collections.abc import Awaitable, Callable

from textual import work
from textual.app import ComposeResult
from textual.message import Message

from workbench.errors import Cancelled, WorkbenchError
from workbench_sessions.steering import Steering
from workbench_widgets import bars
from workbench_widgets.base import app_of
from workbench_widgets.panes.source import SourcePane
from workbench_widgets.reading import listing_of
from workbench_widgets.screens.navigation import NavigationScreen
from workbench_widgets.text import Line, Span, cut
from workbench_widgets.view_state import pane_of_interest

SPINNER = "▖▘▝▗"
TICK_SECONDS = 0.15


class SteeredScreen(NavigationScreen):
    class Changed(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, SteeredScreen.Changed)

    def __init__(self, controller: Steering) -> None:
        self.controller = controller
        super().__init__(controller.moment)
        controller.changed = lambda: self.post_message(self.Changed())
        self.bars = (
            bars.Bar(lambda width: bars.header(self.view_state.moment, controller.pauses, width), id="header"),
            bars.Bar(self._status, id="status", tint="background"),
            bars.Bar(self._footer, id="footer"),
        )
        self._busy_since = 0.0
        self._asking = False

    def compose(self) -> ComposeResult:
        yield from (self.bars[0], self.pane_layout, *self.bars[1:])

    def on_mount(self) -> None:
        self._ticker = self.set_interval(TICK_SECONDS, self.bars[1].update, pause=True)
        self._bring_up(pane_of_interest(self.view_state.moment))
        self.call_after_refresh(self._begin)

    def on_steered_screen_changed(self) -> None:
        self._catch_up()

    def on_screen_resume(self) -> None:
        app_of(self).expect_dialog(self._asking)

    @work
    async def on_source_pane_wanted(self, event: SourcePane.Wanted) -> None:
        self.source.receive(event.file, await listing_of(self.controller, event.file))

    def attempt(self, flow: Callable[[], Awaitable[object]], *, settled: bool = True) -> None:
        """Run something that talks with the engineer; if `settled`, against a state that holds still."""
        if not self._asking:
            self._asking = True
            app_of(self).expect_dialog(True)
            self.run_worker(self._attempt(flow, settled))

    async def _attempt(self, flow: Callable[[], Awaitable[object]], settled: bool) -> None:
        try:
            if settled:
                await self.controller.settle()
            self._catch_up()
            await flow()
        except WorkbenchError as error:
            app_of(self).complain(error)
        except Cancelled:
            app_of(self).tell("Cancelled.")
        self._asking = False
        app_of(self).expect_dialog(False)

    def _begin(self) -> None:
        self.controller.begin()
        self.post_message(self.Changed())

    def _catch_up(self) -> None:
        moment = self.controller.moment
        if moment.busy and not self.view_state.moment.busy:
            self._busy_since = time.monotonic()
        (self._ticker.resume if moment.busy else self._ticker.pause)()
        self._follow(moment, self.controller.drivers_look)
        for bar in self.bars:
            bar.update()

    def _looked(self) -> None:
        self.controller.looking(self.look)
        if self.is_mounted:
            self.bars[1].update()

    def _progress(self, width: int) -> Line:
        if not (moment := self.view_state.moment).busy:
            return []
        seconds = time.monotonic() - self._busy_since
        stage = "Working" if moment.state.finished else moment.state.stage.title()
        return [
            Span(f" {SPINNER[int(seconds / TICK_SECONDS) % len(SPINNER)]} {stage} ", "bold accent"),
            Span(f"{seconds:.0f} s  {cut(self.controller.progress, width - 22)}", "dim"),
        ]

    def _status(self, width: int) -> list[Line]:
        return bars.status(self.view_state.moment, self._progress(width), width, is_told=self.pane.id == "story")

    def _next_keys(self) -> list[tuple[str, str]]:
        return self.controller.next_keys() or bars.next_keys(self.view_state.moment)

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        right = app.hints(*[("command_palette", "palette")] * (width >= 130), ("help", "help"), ("quit", "quit"))
        return [bars.apart(app.hints(*self._next_keys()), right, width)]
