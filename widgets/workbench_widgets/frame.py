"""What every app of the workbench does, whatever it shows: signals, help, the palette, and a clean end."""

import asyncio
import gc
import signal
import sys
from typing import ClassVar

from textual.binding import BindingType

from workbench.errors import WorkbenchError
from workbench_widgets.base import BaseApp
from workbench_widgets.keys import bindings
from workbench_widgets.keys.looking import ANYWHERE

# A key passes between threads several times, and each time waits this long for a busy search to let go.
SWITCH_SECONDS = 0.0005
LINGER_SECONDS = 10


class FrameApp(BaseApp, inherit_bindings=False):
    TITLE = "workbench"
    BINDINGS: ClassVar[list[BindingType]] = bindings(ANYWHERE)
    fault: WorkbenchError | None = None  # that ended it, to be told once the terminal is back

    def run_to_end(self) -> int:
        signal.alarm(0)  # of an app before this one
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            self.run()
        finally:
            signal.alarm(LINGER_SECONDS)  # the terminal may have gone while the app was quitting
        if self.fault:
            raise self.fault
        return self.return_code or 0

    def on_mount(self) -> None:
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._hang_up)

    def on_ready(self) -> None:
        if not self.is_headless:
            gc.freeze()  # else each full collection walks all the modules, and holds up a key
            gc.enable()

    def cancel_work(self) -> None:
        """For a form whose answer is being checked."""

    def action_command_palette(self) -> None:
        from workbench_widgets.palette import Commands, Palette

        self.push_screen(Palette([Commands]))

    def action_help(self) -> None:
        from workbench_widgets.dialogs.help import help_page

        if about := getattr(self.screen, "help", None):
            self.push_screen(help_page(about[0], about[1], self.keys, about[2]))

    def _hang_up(self) -> None:
        signal.alarm(LINGER_SECONDS)  # with no terminal, Textual's own threads can keep the process alive for ever
        self.exit()
