"""One repair as a function of plain values, and the two places where it can run."""

import contextlib
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import msgspec

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.facts.learned import Learned
from workbench.handover.files import write_handover
from workbench_sessions.session import Session

CONNECT_SECONDS = 20


class Parcel(msgspec.Struct, frozen=True):
    """A worker may be on another machine, so all that it made comes back in here."""

    files: dict[str, bytes]
    learned: tuple[Learned, ...]


def repair_one(packed: bytes) -> bytes:
    with contextlib.closing(Session.create(msgspec.msgpack.decode(packed, type=Job))) as session:
        state = session.finish()
        with tempfile.TemporaryDirectory() as out:
            written = write_handover(state, session.lab if state.accepted else None, Path(out))
            return msgspec.msgpack.encode(Parcel({path.name: path.read_bytes() for path in written}, state.learned))


@contextlib.contextmanager
def local(count: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """The executor, and how many repairs it can have in hand."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
    try:
        yield pool, lambda: count
    finally:
        for worker in multiprocessing.active_children():  # its sandboxes end with it
            worker.terminate()
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """The scheduler gives a dead worker's repair to another."""
    try:
        from distributed import Client
    except ImportError as error:
        raise BadInput("--scheduler needs Dask.", 'Run `pip install ".[dask]"` in the workbench\'s folder.') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise BadInput(f"No Dask scheduler answers at {address}.", detail=str(error)) from error
    with client:
        yield client.get_executor(pure=False), lambda: max(1, sum(client.nthreads().values()))  # type: ignore[no-untyped-call]


def _end_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.setpgrp()  # Ctrl-C is for the batch, which then ends its workers
    threading.Thread(target=wait, daemon=True).start()
