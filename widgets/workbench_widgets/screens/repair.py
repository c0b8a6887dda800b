"""The keys of a repair."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from workbench.facts.gates import ChangedResult
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.settings import read_settings
from workbench_sessions.controller import Controller
from workbench_sessions.pairing.messages import Verb
from workbench_sessions.steering import Steering
from workbench_widgets import bars
from workbench_widgets.base import app_of
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import REPAIR
from workbench_widgets.panes.source import can_debug
from workbench_widgets.panes.values import ValuesPane
from workbench_widgets.panes.verdict import Behind, InPatch, runs_behind
from workbench_widgets.rows import RowView
from workbench_widgets.screens.steered import SteeredScreen

if TYPE_CHECKING:
    from workbench_widgets.offers import Offer
    from workbench_widgets.tools import Tools


class RepairScreen(SteeredScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(REPAIR)

    def __init__(self, controller: Steering) -> None:
        super().__init__(controller)
        # The diff whose values before and after were last asked for. Reopening a finished session runs nothing.
        patch = self.view_state.moment.patch
        self._compared = patch.diff if patch and self.view_state.state.finished else None

    def _catch_up(self) -> None:
        super()._catch_up()
        if isinstance(self.controller, Controller):
            self._compare_patched(self.controller)

    def _next_keys(self) -> list[tuple[str, str]]:
        shared = isinstance(self.controller, Controller) and self.controller.host is not None
        state = self.view_state.state
        usual = [pair for pair in super()._next_keys() if pair[0] != "live_look"]
        if not (state.failure and state.job.run and isinstance(self.controller, Controller)) or state.problem:
            return [*[("share", "share")] * shared, *usual]
        at = next((at for at, (name, _) in enumerate(usual) if name in ("correct", "next_pane")), len(usual))
        own = [("open_code", "own fix"), ("try_input", "try"), *usual[at : at + 1]]
        own += [("live_look", "debug")] * can_debug(state)
        return [*[("share", "share")] * shared, *usual[:at], *own, *usual[at + 1 :], ("since", "since when")]

    def _compare_patched(self, controller: Controller) -> None:
        """Someone else's patch is shown with the values before and after it, without being asked."""
        moment = self.view_state.moment
        patch = moment.patch
        judged = moment.state.job.patch is not None and moment.state.stage is Stage.DONE
        if patch and patch.diff != self._compared and (judged or self.view_state.patched) and not moment.busy:
            self._compared = patch.diff
            self._show(patched=True, site=None)
            controller.compare_patched()
        elif self.view_state.patched and not moment.busy and moment.patched_sites is None:  # cancelled, or it failed
            self._show(patched=False)

    def on_values_pane_patched(self, event: ValuesPane.Patched) -> None:
        self._compared = None if event.wanted else self._compared
        self._show(patched=event.wanted and isinstance(self.controller, Controller), site=None, hit=None)
        self._catch_up()

    def _drive(self, verb: Verb) -> None:
        self._following = True
        self.controller.drive(verb)

    def _advance(self, verb: Verb) -> None:
        state, keys = self.view_state.state, app_of(self).keys
        if self.controller.is_at_end and not self.view_state.moment.busy:
            way = f"{keys['correct']} corrects a stage and {keys['undo']} undoes."
            app_of(self).tell(
                f"The session cannot go on as it is. {way}" if state.problem else f"Every stage has run. {way}"
            )
        else:
            self._drive(verb)

    def action_step(self) -> None:
        self._advance("step")

    def action_run_on(self) -> None:
        self._advance("run_on")

    def action_approve(self) -> None:
        last = self.view_state.state.stage is Stage.DONE and self.view_state.moment.awaits_approval
        (self._drive if last else self._advance)("approve")

    def action_undo(self) -> None:
        self._drive("undo")

    def action_redo(self) -> None:
        self._drive("redo")

    def action_cancel(self) -> None:
        if self.pane_layout.zoomed and not self.view_state.moment.busy:
            self.action_zoom()
        self.controller.drive("stop")
        self.pane.find("")

    def action_share(self) -> None:
        from workbench_widgets.sharing import Sharing

        self.attempt(lambda: Sharing(app_of(self), self.controller.local).menu(), settled=False)

    def action_note(self) -> None:
        from workbench_widgets.sharing import pin_note

        about = self.view_state, str(self.pane.id), self.pane.row.subject
        self.attempt(lambda: pin_note(app_of(self), self.controller, *about), settled=False)

    def action_follow(self) -> None:
        self._following, self._interest = True, (None, "")
        self._catch_up()

    def action_toggle_pause(self, stage: str) -> None:
        self.controller.pauses ^= {Stage(stage)}
        self.bars[0].update()

    def action_pause(self) -> None:
        from workbench_widgets.dialogs.menu import Choice, Menu

        if self.controller.not_here:
            app_of(self).tell(self.controller.not_here)
            return
        pauses, stages = self.controller.pauses, bars.STAGES[:-1]
        choices = [Choice(stage, stage.title(), "‖ pauses; choose it to clear" * (stage in pauses)) for stage in stages]
        menu = Menu("Pause after", choices, start=min(self.view_state.state.stage.position, len(stages) - 1))
        self.app.push_screen(menu, lambda stage: self.action_toggle_pause(stage) if stage else None)

    def offers(self) -> "list[Offer]":
        from workbench_widgets.correction_dialogs import CorrectionDialogs
        from workbench_widgets.offers import offers

        return offers(
            self.view_state, str(self.pane.id), self.pane.row.subject, CorrectionDialogs(app_of(self), self.controller)
        )

    def action_correct(self, key: str = "", title: str = "") -> None:
        from workbench_widgets.offers import choose, for_key

        if key and not for_key(self.offers(), str(self.pane.id), key):
            app = app_of(self)
            app.tell(f"There is nothing to {key} here now. {app.keys['correct']} lists what you can correct.")
            return

        async def flow() -> None:
            before = self.view_state.state
            if offer := await choose(app_of(self), self.offers(), str(self.pane.id), key, title):
                await offer.make()
                # A probe, a pair or a skill is looked at where the engineer already is.
                if self.controller.moment.state is not before and offer.stage not in (Stage.CONTRAST, Stage.LEARN):
                    self._following, self._interest = True, (None, "")
                    self.post_message(self.Changed())

        self.attempt(flow)

    def action_pick(self) -> None:
        self.action_correct("pick")

    def action_edit(self) -> None:
        self.action_correct("edit")

    def action_steer(self) -> None:
        from workbench_widgets.offers import steering

        if offer := steering(self.offers()):
            self.action_correct(title=offer.title)
        else:
            app_of(self).tell(f"No model is at work. {app_of(self).keys['model']} shows it, or sets one up.")

    def action_drop(self) -> None:
        self.action_correct("drop")

    def action_apply(self) -> None:
        from workbench_widgets.export import apply

        self.attempt(lambda: apply(app_of(self), self.controller.local), settled=False)

    def action_hand_over(self) -> None:
        from workbench_widgets.export import hand_over

        self.attempt(lambda: hand_over(app_of(self), self.controller.local))

    def action_model(self) -> None:
        from workbench_widgets.dialogs.model import ModelDialog
        from workbench_widgets.model_setup import set_up_model

        async def set_up() -> None:
            if self.controller.not_here or read_settings().model.name:
                app_of(self).tell("Nothing has been sent to a model.")
            else:
                await set_up_model(app_of(self))

        if exchanges := self.view_state.state.exchanges:
            self.app.push_screen(ModelDialog(exchanges))
        else:
            self.attempt(set_up, settled=False)

    def action_library(self) -> None:
        from workbench_widgets.dialogs.library import Library

        async def browse() -> None:
            self.app.push_screen(Library(Path(self.controller.local.moment.state.job.src)))

        self.attempt(browse, settled=False)

    def _tools(self) -> "Tools":
        from workbench_widgets.tools import Tools

        return Tools(app_of(self), self.controller)

    @property
    def _patch_in_focus(self) -> Patch | None:
        subject = self.pane.row.subject
        subject = subject.patch if isinstance(subject, Behind | InPatch) else subject
        return subject if isinstance(subject, Patch) and self.pane.id == "patch" else None

    def action_live_look(self) -> None:
        self.attempt(lambda: self._tools().debug(self.view_state.place, self.view_state.hit), settled=False)

    def action_open_code(self) -> None:
        self._following = True
        self.attempt(lambda: self._tools().code(self.view_state.place), settled=False)

    def action_try_input(self) -> None:
        subject, patch = self.pane.row.subject, self._patch_in_focus or self.view_state.moment.patch
        data = subject.input if isinstance(subject, ChangedResult) else None
        self.attempt(lambda: self._tools().try_input(data, patch.diff if patch else b""), settled=False)

    def action_attempts(self) -> None:
        self._following = True
        self.attempt(self._tools().attempts, settled=False)

    def action_since(self) -> None:
        self.attempt(self._tools().since, settled=False)

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        subject = event.row.subject
        if isinstance(subject, InPatch):
            self.attempt(lambda: self._tools().code(subject.place, subject.patch, is_patched=True), settled=False)
        elif behind := runs_behind(subject, self.view_state.state.patches):
            self.attempt(lambda: self._tools().runs(behind), settled=False)
