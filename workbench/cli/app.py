"""The commands that open the app."""

import sys
from argparse import Namespace
from pathlib import Path

from workbench.cli.output import say
from workbench.cli.terminal import before_app, need_terminal
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session, is_export


def resume(arguments: Namespace) -> int:
    _check_handover(arguments)
    # A file from elsewhere is only ever replayed, whatever it claims to be.
    is_file = Path(arguments.name).is_file()
    path = Path(arguments.name) if is_file else find_session(arguments.name)
    if not arguments.out and (is_file or is_export(path)):
        return _replay(path)
    if is_file:
        raise BadInput(f"{path} is not one of your own sessions, so it can only be replayed.", "Leave out --out.")
    session = Session.open(path)
    try:
        _check_destination(session.state.job, arguments)
    except BadInput:
        session.close()
        raise
    if session.state.is_out_of_time or (arguments.budget and not session.state.finished):
        session.go_on(arguments.budget)
    return _show_or_run(session, arguments)


def share(arguments: Namespace) -> int:
    session = Session.open(find_session(arguments.name))
    before_app()
    from workbench_widgets.app import Share, run_app

    return run_app(session, share=Share(not arguments.read_only, arguments.address or 0, arguments.who))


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
    _check_destination(job, arguments)
    if job.sandbox == "none":
        say("There is no sandbox here, so this bundled demo runs without one. See `workbench doctor`.", sys.stderr)
    return _show_or_run(Session.create(job), arguments)


def _check_handover(arguments: Namespace) -> None:
    if not arguments.out:
        if arguments.branch:
            raise BadInput("--branch needs --out.", "In the app, the patch pane makes a branch.")
        need_terminal("Add --out DIR to run without one.")


def _check_destination(job: Job, arguments: Namespace) -> None:
    if arguments.out:
        from workbench.cli.repair import check_destination

        check_destination(job, arguments)


def _show_or_run(session: Session, arguments: Namespace) -> int:
    if not arguments.out:
        return _show(session)
    from workbench.cli.repair import run_to_end

    return run_to_end(session, arguments.out, arguments.branch)


def _show(session: Session) -> int:
    before_app()
    from workbench_widgets.app import run_app

    return run_app(session)


def _replay(path: Path) -> int:
    from workbench_sessions.export import Recording

    recording = Recording.read(path)
    before_app()
    from workbench_widgets.app import run_app
    from workbench_widgets.replay import Replay

    return run_app(Replay(recording))
