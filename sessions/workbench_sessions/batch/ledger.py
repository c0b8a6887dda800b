"""Hand out the tasks, and write each result down once. The folder of results is the only record."""

import contextlib
import fcntl
import json
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from workbench import owned
from workbench.errors import BadInput, WorkbenchError
from workbench.facts.job import Job
from workbench.handover.folder import check_folder, discard_earlier, make_way
from workbench.handover.names import PATCH, RESULT, is_handed_over
from workbench.skills.store import sync_learned
from workbench_sessions.batch.manifest import Task
from workbench_sessions.batch.workers import Parcel, repair_one

Line = dict[str, Any]  # of the summary
SUMMARY = "summary.json"
LOCK = ".workbench-batch"
UNSETTLED = ("bad-input", "not-reproduced", "unfinished", "failed")  # a second run tries these again


@contextlib.contextmanager
def held(out: Path) -> Iterator[None]:
    """Keep other batches out of the folder."""
    with owned.explained(out):
        out.mkdir(parents=True, exist_ok=True)
    with (out / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"Another batch is writing to {out}.", "Wait for it, or choose another --out.") from None
        yield


def check_room(out: Path, summaries: Sequence[str], tasks: Sequence[Task]) -> None:
    """Refuse, before any work is done, if someone's file is in the way of the summaries or of a task's results."""
    if not _has_unlisted_summary(out):
        owned.check(out, summaries)
    for task in tasks:
        check_folder(out / task.name, Job(src="", input_name=task.input_name))


def write_summaries(out: Path, files: dict[str, bytes]) -> None:
    """Those that are in no ledger may have been edited, so they are moved to a subfolder."""
    if _has_unlisted_summary(out):
        owned.set_aside(out, [name for name in reversed(files) if os.path.lexists(out / name)])
    owned.write(out, files)


def _has_unlisted_summary(out: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, TypeError):
        keys = set(json.loads((out / SUMMARY).read_bytes()))
        return keys == {"version", "counts", "crashes"} and SUMMARY not in owned.written_in(out)
    return False


def settled(out: Path, name: str) -> Line | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if (line := _line(name, (out / name / RESULT).read_bytes()))["status"] not in UNSETTLED:
            return line
    return None


def patch_of(out: Path, name: str) -> str:
    path = out / name / PATCH
    return path.read_bytes().decode(errors="replace") if settled(out, name) and path.exists() else ""


class _Started(NamedTuple):
    folder: Path
    job: Job
    earlier: Path | None  # where the results that were in the folder have been moved


def run_tasks(tasks: Sequence[Task], out: Path, executor: Executor, room: Callable[[], int]) -> Iterator[Line]:
    waiting = deque(tasks)
    running: dict[Future[bytes], _Started] = {}
    while waiting or running:
        while waiting and len(running) < room():
            task = waiting.popleft()
            try:
                job = task.job()
                started = _Started(out / task.name, job, make_way(out / task.name, job))
                running[executor.submit(repair_one, msgspec.msgpack.encode(job))] = started
            except WorkbenchError as error:
                yield {"name": task.name, "status": "bad-input", "message": str(error)}
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield _ended(running.pop(future), future)


def _ended(task: _Started, future: Future[bytes]) -> Line:
    try:
        parcel = msgspec.msgpack.decode(future.result(), type=Parcel)
    except (BrokenExecutor, CancelledError) as error:
        raise WorkbenchError("The workers were lost.", "Run the same command to go on.", str(error)) from error
    except Exception as error:  # whatever ends one repair, the others go on
        return {"name": task.folder.name, "status": "failed", "message": f"{type(error).__name__}: {error}"}
    sync_learned((), parcel.learned)
    # result.json comes last, since it is what marks a task as done.
    names = sorted(filter(is_handed_over, parcel.files), key=lambda name: name == RESULT)
    owned.write(task.folder, {name: parcel.files[name] for name in names})
    if task.earlier:
        discard_earlier(task.earlier, task.job)
    return _line(task.folder.name, parcel.files[RESULT])


def _line(name: str, result: bytes) -> Line:
    found = json.loads(result)
    return {"name": name} | {key: found[key] for key in ("status", "message", "confidence", "trigger", "seconds")}
