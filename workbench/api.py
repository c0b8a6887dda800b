"""The workbench as a library. What `__all__` names is kept from release to release; no other module is."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from workbench.diffs import normalise
from workbench.errors import BadInput, WorkbenchError
from workbench.facts.job import Job
from workbench.facts.state import State
from workbench.handover.files import write_handover
from workbench.handover.folder import check_folder, replacing_results
from workbench.handover.portable import handed_patch
from workbench.handover.result import result
from workbench.handover.traced import traced
from workbench.project import configured_job, propose_job
from workbench_sessions.session import Session

__all__ = ["Outcome", "WorkbenchError", "repair", "trace", "verify"]

AnyPath = str | os.PathLike[str]
_OPTIONS = {*Job.__struct_fields__} - {"src", "report", "patch", "fix", "other_runs", "foreign_lines", "guessed_test"}


@dataclass(frozen=True)
class Outcome:
    result: dict[str, Any]  # as in result.json
    patch: bytes | None  # as in fix.patch, and only if it is accepted
    session: str  # for `workbench resume`


def repair(src: AnyPath, report: str = "", *, out: AnyPath | None = None, **options: Any) -> Outcome:
    """`report` is its text, and `input` is bytes. With `out`, the files of the hand-over are written there."""
    return _outcome(_job(src, report, options), out)


def verify(src: AnyPath, patch: bytes, report: str = "", *, out: AnyPath | None = None, **options: Any) -> Outcome:
    job = _job(src, report, options)
    return _outcome(replace(job, patch=normalise(Path(job.src), patch)), out)


def trace(src: AnyPath, patch: bytes) -> dict[str, Any]:
    """As `workbench trace --json` prints it."""
    job = configured_job("", Path.cwd(), src=os.fspath(src))
    with closing(Session.create(replace(job, fix=normalise(Path(job.src), patch)))) as session:
        if problem := session.finish().problem:
            raise BadInput(problem.cause, problem.next_step)
        return traced(session.state)


def _job(src: AnyPath, report: str, options: dict[str, Any]) -> Job:
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"unknown option {min(unknown)!r}")
    if options.get("corpus"):
        options["corpus"] = str(Path(options["corpus"]).resolve())
    try:
        msgspec.convert({"src": "", "report": report, **options}, Job, builtin_types=[bytes])
    except msgspec.ValidationError as error:
        raise TypeError(str(error)) from None
    return propose_job(report, Path(src), src=os.fspath(src), **options)


def _outcome(job: Job, out: AnyPath | None) -> Outcome:
    if out is not None:
        check_folder(Path(out), job)
    with closing(Session.create(job)) as session:
        state = session.finish() if out is None else _finish_into(session, Path(out))
    found = msgspec.json.decode(msgspec.json.encode(result(state)))
    return Outcome(found, handed_patch(state), session.name)


def _finish_into(session: Session, out: Path) -> State:
    with replacing_results(out, lambda: session.state):
        state = session.finish()
        write_handover(state, session.lab if state.accepted else None, out)
    return state
