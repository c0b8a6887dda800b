"""Getting ready to open an app."""

import contextlib
import gc
import os
import sys

from workbench.errors import BadInput
from workbench.runtime import priority

NICENESS = 5  # keys come first; any more, and other work on a busy machine starves the builds and runs


def need_terminal(advice: str = "See `workbench --help` for the commands that need none.") -> None:
    if not sys.stdin.isatty():
        with contextlib.suppress(OSError):  # the pipe has been read; the keys come from the terminal
            os.dup2(os.open("/dev/tty", os.O_RDWR), sys.stdin.fileno())
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("The app needs a terminal.", advice)


def before_app() -> None:
    need_terminal()
    gc.disable()  # collecting while Textual loads delays the first paint; the app turns it on again after that
    priority.niceness = NICENESS


def confirmed(question: str, *, already: bool) -> bool:
    if not already and not sys.stdin.isatty():
        raise BadInput("There is no terminal to ask on, so nothing was done.", "Add --yes.")
    with contextlib.suppress(EOFError):
        return already or input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    return False
