"""Work folders. A live workbench holds a lock in its own, so that the others can be swept away."""

import contextlib
import fcntl
import tempfile
from collections.abc import Iterator
from pathlib import Path

from workbench.home import home
from workbench.runtime.files import remove

# A file, since NFS keeps a lock on a folder to one host. It also marks the folder as the workbench's.
LOCK = ".workbench-lock"
PREFIX = "tmp.wb."  # marks one whose workbench was killed before it had made the lock, or after it had removed that


class Scratch:
    def __init__(self) -> None:
        with swept_scratch() as scratch:
            self.folder = Path(tempfile.mkdtemp(dir=scratch, prefix=PREFIX))
            self._lock = (self.folder / LOCK).open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def close(self) -> None:
        remove(self.folder)
        self._lock.close()
        remove(self.folder)  # NFS keeps a file for as long as it is open


@contextlib.contextmanager
def swept_scratch() -> Iterator[Path]:
    """The folder of all work folders, locked, and without those of workbenches that were killed."""
    scratch = home() / "scratch"
    scratch.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (scratch / LOCK).open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        for lock in scratch.glob(f"*/{LOCK}"):
            if not _is_held(lock):
                remove(lock.parent)
        for folder in scratch.glob(f"{PREFIX}*"):
            if not (folder / LOCK).exists():
                remove(folder)
        yield scratch


def _is_held(lock: Path) -> bool:
    try:
        with lock.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return True
    return False
