"""`workbench [REPORT]`. Only what the first screen needs is loaded before it is on show."""

import gc
import sys
from argparse import Namespace

from workbench.cli.terminal import before_app, need_terminal


def open_report(arguments: Namespace) -> int:
    if all(value is None for name, value in vars(arguments).items() if name != "handler") and sys.stdin.isatty():
        before_app()
        from workbench_widgets.app import run_app

        return run_app()
    return _open_job(arguments)


def _open_job(arguments: Namespace) -> int:
    """A guess is shown in a form before anything runs."""
    gc.disable()  # until the app is up
    from workbench.cli.jobs import job_and_guess

    if arguments.report is None and arguments.patch != "-" and not sys.stdin.isatty():
        arguments.report = "-"
    stated, guess = job_and_guess(arguments)
    need_terminal("Use `workbench repair` or `workbench verify` with --out DIR.")
    before_app()
    from workbench_widgets.app import Guessing, run_app

    if stated.report and not stated.run:
        return run_app(proposal=Guessing(stated, guess))
    if (proposed := guess()) != stated:
        return run_app(proposal=proposed)
    from workbench_sessions.session import Session

    return run_app(Session.create(stated))
