"""The commands that open the app."""

import contextlib
import gc
import os
import sys
from argparse import Namespace

from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session

NICENESS = 19


def open_report(arguments: Namespace) -> int:
    if all(value is None for name, value in vars(arguments).items() if name != "handler") and sys.stdin.isatty():
        return _show()
    from workbench.cli.jobs import jobs_from

    if arguments.report is None and arguments.patch != "-" and not sys.stdin.isatty():
        arguments.report = "-"
    stated, proposed = jobs_from(arguments)
    _need_terminal("Use `workbench repair` or `workbench verify` with --out DIR.")
    # A guess is shown in a form before anything runs.
    return _show(Session.create(stated)) if stated == proposed else _show(proposal=proposed)


def resume(arguments: Namespace) -> int:
    _check_handover(arguments)
    return _show_or_run(Session.open(find_session(arguments.name)), arguments)


def demo(arguments: Namespace) -> int:
    from workbench.demos import list_demos

    demos = list_demos()
    if arguments.list:
        say("\n".join(f"{one.name:8}{one.title}" for one in demos))
        return 0
    chosen = next((one for one in demos if one.name == (arguments.name or demos[0].name)), None)
    if not chosen:
        raise BadInput(f"There is no demo named {arguments.name}.", f"Try {', '.join(one.name for one in demos)}.")
    _check_handover(arguments)
    job = chosen.job()
    if job.sandbox == "none":
        say("There is no sandbox here, so this bundled demo runs without one. See `workbench doctor`.", sys.stderr)
    return _show_or_run(Session.create(job), arguments)


def _check_handover(arguments: Namespace) -> None:
    if not arguments.out:
        if arguments.branch:
            raise BadInput("--branch needs --out.", "In the app, the patch pane makes a branch.")
        _need_terminal("Add --out DIR to run without one.")


def _show_or_run(session: Session, arguments: Namespace) -> int:
    if not arguments.out:
        return _show(session)
    from workbench.cli.repair import run_to_end

    return run_to_end(session, arguments.out, arguments.branch)


def _need_terminal(advice: str) -> None:
    if not sys.stdin.isatty():
        with contextlib.suppress(OSError):  # the pipe has been read; the keys come from the terminal
            os.dup2(os.open("/dev/tty", os.O_RDWR), sys.stdin.fileno())
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("The app needs a terminal.", advice)


def _show(session: Session | None = None, *, proposal: Job | None = None) -> int:
    _need_terminal("See `workbench --help` for the commands that need none.")
    gc.disable()  # collecting while Textual loads delays the first paint; the app turns it on again after that
    from workbench.sandbox import Sandbox
    from workbench_widgets.app import run_app

    Sandbox.niceness = NICENESS
    return run_app(session, proposal=proposal)
