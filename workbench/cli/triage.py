"""`triage`: a fuzzer's folder of crashes, as a few groups."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import msgspec

from workbench.cli.jobs import jobs_from
from workbench.cli.output import say
from workbench.cli.terminal import before_app
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.handover.result import status
from workbench.runtime.scratch import Scratch
from workbench.runtime.snapshot import Snapshot
from workbench_sessions.session import Session
from workbench_sessions.triage import Group, Inbox, by_patch, by_signature, crash_files


def triage(arguments: Namespace) -> int:
    files = crash_files(arguments.folder)
    job, _ = jobs_from(arguments)
    if not job.run:
        raise BadInput("Triage needs the program's commands.", "Give --build and --run, or put them in workbench.toml.")
    with closing(Scratch()) as scratch:
        snapshot = Snapshot.take(Path(job.src), scratch.folder / "snapshot")
        inbox = _grouped(job, snapshot, files, repair=arguments.repair)
    if arguments.json:
        say(
            json.dumps(
                {"groups": list(map(_described, inbox.groups)), "passing": list(map(str, inbox.passing))}, indent=2
            )
        )
    elif inbox.groups and sys.stdout.isatty():
        _browse(inbox)
    return 0


def _grouped(job: Job, snapshot: Snapshot, files: list[Path], *, repair: bool) -> Inbox:
    inbox = by_signature(job, snapshot, files)
    say(
        f"{len(files):,} files: {len(inbox.groups)} signatures, and {len(inbox.passing):,} that do not fail.",
        sys.stderr,
    )
    for group in by_patch(job, snapshot, inbox, repair=repair):
        assert group.state and group.session
        outcome = status(group.state) if repair else ""
        say(f"{len(group.files):6,}  {group.failures[0].headline}  {outcome}  {group.session.stem}", sys.stderr)
    return inbox


def _described(group: Group) -> dict[str, object]:
    assert group.state and group.session
    triggers = [
        {"kind": one.kind, "place": next((frame.place for frame in one.own_frames), None)} for one in group.failures
    ]
    return {
        "signatures": msgspec.to_builtins(triggers),
        "files": list(map(str, group.files)),
        "status": status(group.state),
        "session": group.session.stem,
    }


def _browse(inbox: Inbox) -> None:
    before_app()
    from workbench_widgets.app import run_app
    from workbench_widgets.inbox import InboxApp

    while True:
        (app := InboxApp(inbox)).run_to_end()
        if not (app.chosen and app.chosen.session):
            return
        run_app(session := Session.open(app.chosen.session))
        app.chosen.state = session.state
