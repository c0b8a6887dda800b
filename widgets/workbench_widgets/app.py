"""The app: its look, its keys, and the way from the home screen or a proposal into a session."""

import asyncio
import gc
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.binding import BindingType
from textual.screen import Screen

from workbench.errors import WorkbenchError
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.session import Session
from workbench_widgets.base import BaseApp
from workbench_widgets.keys import ANYWHERE, bindings
from workbench_widgets.screens.repair import RepairScreen

if TYPE_CHECKING:
    from workbench_widgets.screens.home import HomeScreen

# A key passes between threads several times, and each time waits this long for a busy search to let go.
SWITCH_SECONDS = 0.0005
LINGER_SECONDS = 10


class WorkbenchApp(BaseApp, inherit_bindings=False):
    TITLE = "workbench"
    BINDINGS: ClassVar[list[BindingType]] = bindings(ANYWHERE)

    def __init__(self, session: Session | None = None, proposal: Job | None = None) -> None:
        super().__init__()
        self.repair = RepairScreen(session) if session else None
        self._proposal = proposal

    def get_default_screen(self) -> Screen[Any]:
        if self.repair:
            return self.repair
        from workbench_widgets.screens.home import HomeScreen

        return HomeScreen()

    def on_mount(self) -> None:
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._hang_up)
        if self._proposal:
            self._enter(self._proposal)

    def _hang_up(self) -> None:
        signal.alarm(LINGER_SECONDS)  # with no terminal, Textual's own threads can keep the process alive for ever
        self.exit()

    def on_ready(self) -> None:
        if not self.is_headless:
            gc.freeze()  # else each full collection walks all the modules, and holds up a key
            gc.enable()

    def on_unmount(self) -> None:
        if self.repair:
            self.repair.controller.close()

    def cancel_work(self) -> None:
        if self.repair:
            self.repair.controller.stop()

    def on_home_screen_chosen(self, event: "HomeScreen.Chosen") -> None:
        self._enter(event.what)

    @work(exclusive=True)
    async def _enter(self, what: object) -> None:
        try:
            session = await self._session_for(what)
        except WorkbenchError as error:
            self.complain(error)
            return
        if session:
            self.repair = RepairScreen(session)
            self.push_screen(self.repair)

    async def _session_for(self, what: object) -> Session | None:
        from workbench.demos import Demo
        from workbench_widgets.screens import setup

        if isinstance(what, Path):
            return Session.open(what)
        if isinstance(what, Demo):
            return Session.create(await asyncio.to_thread(what.job))
        if isinstance(what, str):
            what = await setup.from_text(what, Path.cwd())
        proposal = what if isinstance(what, Job) else await setup.from_file(self)
        job = await setup.confirm(self, proposal) if proposal else None
        return Session.create(job) if job else None

    def action_command_palette(self) -> None:
        from workbench_widgets.palette import Commands, Palette

        self.push_screen(Palette([Commands]))

    def action_help(self) -> None:
        from workbench_widgets.dialogs.help import help_page

        if about := getattr(self.screen, "help", None):
            self.push_screen(help_page(about[0], about[1], self.keys, about[2]))


def run_app(session: Session | None = None, *, proposal: Job | None = None) -> int:
    """Open a session, the set-up form of a proposal, or the home screen. Gives the command's exit status."""
    sys.setswitchinterval(SWITCH_SECONDS)
    app = WorkbenchApp(session, proposal)
    try:
        app.run()
    finally:
        signal.alarm(LINGER_SECONDS)  # the terminal may have gone while the app was quitting
    if app.return_code or not app.repair:
        return app.return_code or 0
    print(f"The session is kept: workbench resume {app.repair.controller.session.name}")
    return _exit_status(app.repair.controller.snapshot.state)


def _exit_status(state: State) -> int:
    if state.problem:
        return state.problem.exit_status
    unanswered = state.stage is Stage.DONE or state.job.patch is not None
    return 0 if state.accepted or not unanswered else 1
