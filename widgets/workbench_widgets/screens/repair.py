"""A session on screen. It passes keys to the controller, and the controller's snapshots to the panes."""

import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message

from workbench.errors import Cancelled, WorkbenchError
from workbench.facts.stage import Stage
from workbench_sessions.session import Session
from workbench_widgets import bars
from workbench_widgets.base import app_of
from workbench_widgets.controller import Controller
from workbench_widgets.keys import REPAIR, bindings
from workbench_widgets.panes.source import SourcePane
from workbench_widgets.panes.values import ValuesPane
from workbench_widgets.scene import pane_of_interest, patch_on_show
from workbench_widgets.screens.looking import LookingScreen
from workbench_widgets.text import Line, Span, cut

if TYPE_CHECKING:
    from workbench_widgets.offers import Offer

SPINNER = "▖▘▝▗"
TICK_SECONDS = 0.15


class RepairScreen(LookingScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(REPAIR)

    class Changed(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, RepairScreen.Changed)

    def __init__(self, session: Session) -> None:
        self.controller = Controller(session, lambda: self.post_message(self.Changed()))
        super().__init__(self.controller.snapshot)
        self.bars = (
            bars.Bar(lambda width: bars.header(self.scene.snapshot, self.controller.pauses, width), id="header"),
            bars.Bar(self._status, id="status", tint="background"),
            bars.Bar(self._footer, id="footer"),
        )
        self._busy_since = 0.0
        self._asking = False
        # The diff whose values before and after were last asked for. Reopening a finished session runs nothing.
        patch = patch_on_show(self.scene.state)
        self._compared = patch.diff if patch and self.scene.state.finished else None

    def compose(self) -> ComposeResult:
        yield from (self.bars[0], self.desk, *self.bars[1:])

    def on_mount(self) -> None:
        self._ticker = self.set_interval(TICK_SECONDS, self.bars[1].update, pause=True)
        self._bring_up(pane_of_interest(self.scene.snapshot))
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        if len(self.scene.snapshot.history) == 1:
            self.controller.step()  # until the report is read or the failure found, there is nothing to see
        self.post_message(self.Changed())

    def on_repair_screen_changed(self) -> None:
        snapshot = self.controller.snapshot
        if snapshot.busy and not self.scene.snapshot.busy:
            self._busy_since = time.monotonic()
        (self._ticker.resume if snapshot.busy else self._ticker.pause)()
        self._follow(snapshot)
        for bar in self.bars:
            bar.update()
        self._compare_patched()

    def _compare_patched(self) -> None:
        """Someone else's patch is shown with the values before and after it, without being asked."""
        snapshot, patch = self.scene.snapshot, patch_on_show(self.scene.state)
        judged = snapshot.state.job.patch is not None and snapshot.state.stage is Stage.DONE
        if patch and patch.diff != self._compared and (judged or self.scene.patched) and not snapshot.busy:
            self._compared = patch.diff
            self._show(patched=True, site=None)
            self.controller.compare_patched()
        elif self.scene.patched and not snapshot.busy and snapshot.patched_sites is None:  # cancelled, or it failed
            self._show(patched=False)

    def _status(self, width: int) -> list[Line]:
        snapshot, progress = self.scene.snapshot, []
        if snapshot.busy:
            seconds = time.monotonic() - self._busy_since
            stage = "Working" if snapshot.state.finished else snapshot.state.stage.title()
            progress = [Span(f" {SPINNER[int(seconds / TICK_SECONDS) % len(SPINNER)]} {stage} ", "bold accent")]
            progress.append(Span(f"{seconds:.0f} s  {cut(self.controller.progress, width - 22)}", "dim"))
        return bars.status(snapshot, progress, width)

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        left = app.hints(*bars.next_keys(self.scene.snapshot))
        right = app.hints(*[("command_palette", "palette")] * (width >= 130), ("help", "help"), ("quit", "quit"))
        return [bars.apart(left, right, width)]

    @work
    async def on_source_pane_wanted(self, event: SourcePane.Wanted) -> None:
        self.source.receive(event.file, await self.controller.listing(event.file))

    def on_values_pane_patched(self, event: ValuesPane.Patched) -> None:
        self._compared = None if event.wanted else self._compared
        self._show(patched=event.wanted, site=None, hit=None)
        self.on_repair_screen_changed()

    def _drive(self, command: Callable[[], None]) -> None:
        self._following = True
        command()

    def _advance(self, command: Callable[[], None]) -> None:
        state, keys = self.scene.state, app_of(self).keys
        if state.finished and not self.scene.snapshot.busy:
            way = f"{keys['correct']} corrects a stage and {keys['undo']} undoes."
            app_of(self).tell(
                f"The session cannot go on as it is. {way}" if state.problem else f"Every stage has run. {way}"
            )
        else:
            self._drive(command)

    def action_step(self) -> None:
        self._advance(self.controller.step)

    def action_run_on(self) -> None:
        self._advance(self.controller.run_on)

    def action_approve(self) -> None:
        last = self.scene.state.stage is Stage.DONE and self.scene.snapshot.awaits_approval
        (self._drive if last else self._advance)(self.controller.approve)

    def action_undo(self) -> None:
        self._drive(self.controller.undo)

    def action_redo(self) -> None:
        self._drive(self.controller.redo)

    def action_cancel(self) -> None:
        if self.desk.zoomed and not self.scene.snapshot.busy:
            self.action_zoom()
        self.controller.stop()
        self.pane.find("")

    def action_toggle_pause(self, stage: str) -> None:
        self.controller.pauses ^= {Stage(stage)}
        self.bars[0].update()

    def action_pause(self) -> None:
        from workbench_widgets.dialogs.menu import Choice, Menu

        pauses, stages = self.controller.pauses, bars.STAGES[:-1]
        choices = [Choice(stage, stage.title(), "‖ pauses; choose it to clear" * (stage in pauses)) for stage in stages]
        menu = Menu("Pause after", choices, start=min(self.scene.state.stage.position, len(stages) - 1))
        self.app.push_screen(menu, lambda stage: self.action_toggle_pause(stage) if stage else None)

    def offers(self) -> "list[Offer]":
        from workbench_widgets.asking import Asker
        from workbench_widgets.offers import offers

        return offers(self.scene, str(self.pane.id), self.pane.row.subject, Asker(app_of(self), self.controller))

    def attempt(self, flow: Callable[[], Awaitable[object]]) -> None:
        """Run something that talks with the engineer, against a state that holds still."""
        if not self._asking:
            self._asking = True
            app_of(self).expect_dialog(True)
            self.run_worker(self._attempt(flow))

    async def _attempt(self, flow: Callable[[], Awaitable[object]]) -> None:
        try:
            await self.controller.settle()
            self.on_repair_screen_changed()
            await flow()
        except WorkbenchError as error:
            app_of(self).complain(error)
        except Cancelled:
            app_of(self).tell("Cancelled.")
        self._asking = False
        app_of(self).expect_dialog(False)

    def on_screen_resume(self) -> None:
        app_of(self).expect_dialog(self._asking)

    def action_correct(self, key: str = "", title: str = "") -> None:
        from workbench_widgets.offers import choose, for_key

        if key and not for_key(self.offers(), str(self.pane.id), key):
            app = app_of(self)
            app.tell(f"There is nothing to {key} here now. {app.keys['correct']} lists what you can correct.")
            return

        async def flow() -> None:
            before = self.scene.state
            if offer := await choose(app_of(self), self.offers(), str(self.pane.id), key, title):
                await offer.make()
                # A probe, a pair or a skill is looked at where the engineer already is.
                if self.controller.snapshot.state is not before and offer.stage not in (Stage.CONTRAST, Stage.LEARN):
                    self._following, self._interest = True, (None, "")
                    self.post_message(self.Changed())

        self.attempt(flow)

    def action_pick(self) -> None:
        self.action_correct("pick")

    def action_edit(self) -> None:
        self.action_correct("edit")

    def action_drop(self) -> None:
        self.action_correct("drop")

    def action_apply(self) -> None:
        from workbench_widgets.handing import apply

        self.attempt(lambda: apply(app_of(self), self.controller))

    def action_hand_over(self) -> None:
        from workbench_widgets.handing import hand_over

        self.attempt(lambda: hand_over(app_of(self), self.controller))

    def action_model(self) -> None:
        from workbench_widgets.dialogs.model import ModelDialog

        if exchanges := self.scene.state.exchanges:
            self.app.push_screen(ModelDialog(exchanges))
        else:
            app_of(self).tell("Nothing has been sent to a model.")

    def action_library(self) -> None:
        from workbench_widgets.dialogs.library import Library

        self.app.push_screen(Library(Path(self.scene.state.job.src)))

    def action_live_look(self) -> None:
        from workbench_widgets.screens.live import look

        self.attempt(lambda: look(app_of(self), self.controller, self.scene))
