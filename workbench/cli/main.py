"""Run one command, and turn whatever ends it into a message and an exit status."""

import gc
import os
import signal
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from types import FrameType

from workbench.cli.arguments import parse
from workbench.cli.output import complain
from workbench.errors import WorkbenchError

INTERNAL_ERROR = 70  # not 1, which a script would take for a verdict on a patch


class Terminated(KeyboardInterrupt):
    """Unwinds as Ctrl-C does, so that every sandbox is closed on the way."""

    def __init__(self, number: int) -> None:
        self.number = number


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parsed(sys.argv[1:] if argv is None else argv)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads spin on the cores that the runs need
    gc.set_threshold(50_000)  # syntax trees are many small objects that live long
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _terminate)
    module, function = arguments.handler.split(":")  # imported late, so that each command pays only for itself
    try:
        status: int = getattr(import_module(f"workbench.cli.{module}"), function)(arguments)
    except WorkbenchError as error:
        complain(error.cause, error.next_step, error.detail)
        return error.exit_status
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.number if isinstance(interrupt, Terminated) else signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else the flush at exit fails too
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        return WorkbenchError.exit_status
    except Exception:
        complain("This is a fault in the workbench.", "Any session is kept as it was.", traceback.format_exc())
        return INTERNAL_ERROR
    return status


def _parsed(words: Sequence[str]) -> Namespace:
    try:
        return parse(words)
    except SystemExit as end:
        if end.code and list(words[:1]) == ["hook"]:  # an agent takes the usual 2 as "block this tool"
            sys.exit(1)
        raise


def _terminate(number: int, _: FrameType | None) -> None:
    raise Terminated(number)
