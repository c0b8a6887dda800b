"""`trace`: from a known fix to the statement that it protects."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from workbench import owned
from workbench.cli.jobs import patch_from
from workbench.cli.output import say
from workbench.cli.terminal import before_app
from workbench.errors import BadInput
from workbench.handover.traced import pairs, traced
from workbench.project import configured_job
from workbench_sessions.session import Session

NO_TRIGGER = 1


def trace(arguments: Namespace) -> int:
    if arguments.pairs:
        owned.check_file(arguments.pairs)
    job = configured_job("", Path.cwd(), src=str(arguments.src))
    session = Session.create(replace(job, fix=patch_from(arguments.patch, Path(job.src))))
    if sys.stdout.isatty() and not (arguments.json or arguments.pairs):
        before_app()
        from workbench_widgets.app import run_app

        return run_app(session)
    with closing(session):
        while not (state := session.state).finished:
            if (note := session.step().note) and not (arguments.json or session.state.problem):
                say(note)
        if state.problem:
            raise BadInput(state.problem.cause, state.problem.next_step)
        if arguments.pairs:
            lines = [json.dumps(pair) + "\n" for pair in pairs(state, session.lab)]
            owned.write_file(arguments.pairs, "".join(lines).encode())
    if arguments.json:
        say(json.dumps(traced(state), indent=2))
    return 0 if state.exploration.trigger else NO_TRIGGER
