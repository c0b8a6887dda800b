"""The app for a repair: the way from the home screen or a proposal into a session."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from textual import work
from textual.screen import Screen

from workbench.errors import WorkbenchError
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench_widgets.frame import FrameApp
from workbench_widgets.screens.report import ReportScreen

if TYPE_CHECKING:  # loaded when a session opens, so that a report is on show sooner
    from workbench.facts.state import State
    from workbench_sessions.session import Session
    from workbench_sessions.steering import Steering
    from workbench_widgets.screens.home import HomeScreen
    from workbench_widgets.screens.repair import RepairScreen


class Share(NamedTuple):
    """The first invitation of a session that is shared from the start."""

    may_drive: bool
    address: int | Path
    name: str


class Guessing(NamedTuple):
    """A report whose commands have yet to be guessed."""

    stated: Job
    guess: Callable[[], Job]


class WorkbenchApp(FrameApp):
    def __init__(
        self,
        session: Session | Steering | None = None,
        proposal: Job | Guessing | None = None,
        share: Share | None = None,
    ) -> None:
        super().__init__()
        self.repair = _screen(session) if session else None
        self._proposal, self._share = proposal, share

    def get_default_screen(self) -> Screen[Any]:
        if self.repair:
            return self.repair
        if isinstance(self._proposal, Guessing):
            return ReportScreen(self._proposal.stated.report)
        from workbench_widgets.screens.home import HomeScreen

        return HomeScreen()

    def on_mount(self) -> None:
        if self._proposal:
            self.call_after_refresh(self._enter, self._proposal)
        self.call_later(self._start_sharing)

    async def _start_sharing(self) -> None:
        if self._share and self.repair:
            from workbench_widgets.sharing import Sharing

            try:
                await Sharing(self, self.repair.controller.local).invite(**self._share._asdict())
            except WorkbenchError as error:
                self.fault = error
                self.exit()

    def on_unmount(self) -> None:
        if self.repair:
            self.repair.controller.close()

    def cancel_work(self) -> None:
        if self.repair:
            self.repair.controller.drive("stop")

    def on_home_screen_chosen(self, event: HomeScreen.Chosen) -> None:
        self._enter(event.what)

    @work(exclusive=True)
    async def _enter(self, what: object) -> None:
        try:
            session = await self._session_for(what)
        except WorkbenchError as error:
            if isinstance(what, Guessing):
                self.fault = error
                self.exit()
            else:
                self.complain(error)
            return
        if session:
            self.repair = _screen(session)
            self.push_screen(self.repair)
        elif isinstance(what, Guessing):
            from workbench_widgets.screens.home import HomeScreen

            self.push_screen(HomeScreen())

    async def _session_for(self, what: object) -> Session | Steering | None:
        from workbench.demos import Demo
        from workbench_sessions.export import Recording
        from workbench_sessions.session import Session
        from workbench_sessions.shelf import is_export
        from workbench_widgets.replay import Replay
        from workbench_widgets.screens import setup

        if isinstance(what, Path):
            return Replay(Recording.read(what)) if is_export(what) else Session.open(what)
        if isinstance(what, Demo):
            return await asyncio.to_thread(Session.create, await asyncio.to_thread(what.job))
        if isinstance(what, Guessing):
            stated, what = what.stated, await asyncio.to_thread(what.guess)
            if what == stated:
                return await asyncio.to_thread(Session.create, stated)
        if isinstance(what, str):
            what = await setup.from_text(what, Path.cwd())
        proposal = what if isinstance(what, Job) else await setup.from_file(self)
        job = await setup.confirm(self, proposal) if proposal else None
        return await asyncio.to_thread(Session.create, job) if job else None


def run_app(
    session: Session | Steering | None = None, *, proposal: Job | Guessing | None = None, share: Share | None = None
) -> int:
    """Open a session, the set-up form of a proposal, or the home screen. Gives the command's exit status."""
    app = WorkbenchApp(session, proposal, share)
    status = app.run_to_end()
    from workbench_sessions.controller import Controller

    if status or not app.repair or not isinstance(controller := app.repair.controller, Controller):
        return status
    print(f"The session is kept: workbench resume {controller.session.name}")
    return _exit_status(controller.moment.state)


def _screen(session: Session | Steering) -> RepairScreen:
    from workbench_sessions.controller import Controller
    from workbench_sessions.session import Session
    from workbench_widgets.screens.repair import RepairScreen

    return RepairScreen(Controller(session) if isinstance(session, Session) else session)


def _exit_status(state: State) -> int:
    if state.problem:
        return state.problem.exit_status
    if state.job.fix:
        return int(state.finished and not state.exploration.trigger)
    unanswered = state.stage is Stage.DONE or state.job.patch is not None
    return 0 if state.accepted or not unanswered else 1
