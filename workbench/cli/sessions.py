"""`sessions`: list, export, import and remove them."""

import time
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from workbench.cli.output import say, typed
from workbench.cli.terminal import confirmed
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench_sessions.export import Recording
from workbench_sessions.session import Session
from workbench_sessions.shelf import (
    find_session,
    is_export,
    new_session_path,
    recent_sessions,
    remove_session,
    standing,
)
from workbench_sessions.snapshots import snapshot_of

_OF_THE_CASE = ("run", "input", "input_name", "input_folder", "expect", "fails_when")


def list_all(_: Namespace) -> int:
    if not (paths := recent_sessions()):
        say("There are no sessions yet. Start one with `workbench REPORT` or `workbench demo`.")
    for path in paths:
        changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime))
        say(f"{path.stem}  {changed}  {_about(path)}")
    return 0


def _about(path: Path) -> str:
    try:
        state = Recording.read(path).timeline.state
    except BadInput:
        return "unreadable"
    headline = state.failure.headline if state.failure else ""
    replay = " (replay)" if is_export(path) else ""
    return f"{standing(state):11}{headline}{replay}"


def export(arguments: Namespace) -> int:
    recording = Recording.read(path := find_session(arguments.name))
    if arguments.no_source:
        recording.sources.clear()
    elif not is_export(path):  # the tree that someone else's session names is not theirs to read here
        recording = recording.with_sources_from(snapshot_of(path, recording.timeline.state).root)
    say(f"{arguments.file} will hold, from {path.stem}:")
    for line in recording.contents():
        say(f"  - {line}")
    if not confirmed("Write it?", already=arguments.yes):
        return 1
    recording.write(arguments.file)
    say(f"Wrote it. `{typed('workbench', 'resume', arguments.file)}` replays it anywhere.")
    return 0


def take_in(arguments: Namespace) -> int:
    recording = Recording.read(arguments.file)
    theirs = recording.timeline.state.job
    if not arguments.src:
        recording.write(path := new_session_path(Path(theirs.src).name))
        say(f"Imported. `workbench resume {path.stem}` replays it.")
        return 0
    from workbench.project import configured_job

    kept = {one: getattr(theirs, one) for one in (*_OF_THE_CASE, "build", "test", "sanitize", "timeout")}
    job: Job = configured_job(theirs.report, Path(), src=str(arguments.src), **kept)
    say(f"A new session on {job.src} would run these in the sandbox:")
    for line in filter(None, (job.build, job.command, job.test)):
        say(f"  {line}")
    if not confirmed("Start it?", already=arguments.yes):
        return 1
    (session := Session.create(replace(job, foreign_lines=(job.build, job.run, job.test)))).close()
    say(f"`workbench resume {session.name}` opens it.")
    return 0


def remove(arguments: Namespace) -> int:
    found = [path for path in recent_sessions() if path.stem.startswith(arguments.name)]
    if len(found) > 1:
        raise BadInput(f"{len(found)} sessions start with {arguments.name!r}.", "Give more of the name.")
    remove_session(path := find_session(arguments.name))
    say(f"Removed {path.stem}. The skills that it taught are kept.")
    return 0
