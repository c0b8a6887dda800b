"""Hand out the tasks, and write each result down once. The folder of results is the only record."""

import contextlib
import fcntl
import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from pathlib import Path
from typing import Any

import msgspec

from workbench.errors import BadInput, WorkbenchError
from workbench.handover.files import clear_handover, make_folder, write_files
from workbench.handover.names import OWN_FILES, PATCH, RESULT
from workbench.skills.store import sync_learned
from workbench_sessions.batch.manifest import Task
from workbench_sessions.batch.workers import Parcel, repair_one

Line = dict[str, Any]  # of the summary
UNSETTLED = ("bad-input", "not-reproduced", "failed")  # often the machine's doing, so a second run tries them again


@contextlib.contextmanager
def held(out: Path) -> Iterator[None]:
    make_folder(out)
    with (out / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"Another batch is writing to {out}.", "Wait for it, or choose another --out.") from None
        yield


def settled(out: Path, name: str) -> Line | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if (line := _line(name, (out / name / RESULT).read_bytes()))["status"] not in UNSETTLED:
            return line
    return None


def patch_of(out: Path, name: str) -> str:
    path = out / name / PATCH
    return path.read_bytes().decode(errors="replace") if settled(out, name) and path.exists() else ""


def run_tasks(tasks: Sequence[Task], out: Path, executor: Executor, room: Callable[[], int]) -> Iterator[Line]:
    waiting, running = deque(tasks), dict[Future[bytes], str]()
    while waiting or running:
        while waiting and len(running) < room():
            clear_handover(out / (task := waiting.popleft()).name)
            try:
                running[executor.submit(repair_one, msgspec.msgpack.encode(task.job()))] = task.name
            except WorkbenchError as error:
                yield {"name": task.name, "status": "bad-input", "message": str(error)}
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            name = running.pop(future)
            try:
                parcel = msgspec.msgpack.decode(future.result(), type=Parcel)
            except (BrokenExecutor, CancelledError) as error:
                raise WorkbenchError("The workers were lost.", "Run the same command to go on.", str(error)) from error
            except Exception as error:  # whatever ends one repair, the others go on
                yield {"name": name, "status": "failed", "message": f"{type(error).__name__}: {error}"}
            else:
                yield _recorded(out / name, parcel)


def _recorded(folder: Path, parcel: Parcel) -> Line:
    """result.json comes last, since it is what marks a task as done."""
    sync_learned((), parcel.learned)
    own = [name for name in parcel.files if "/" not in name and any(map(Path(name).match, OWN_FILES))]
    write_files(folder, {name: parcel.files[name] for name in sorted(own, key=lambda name: name == RESULT)})
    return _line(folder.name, parcel.files[RESULT])


def _line(name: str, result: bytes) -> Line:
    found = json.loads(result)
    return {"name": name} | {key: found[key] for key in ("status", "message", "confidence", "trigger", "seconds")}
