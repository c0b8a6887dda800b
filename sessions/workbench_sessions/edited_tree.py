"""A folder in which the engineer edits, read as a patch against the session's snapshot."""

import contextlib
import re
import threading
from collections.abc import Callable
from pathlib import Path

from workbench.diffs import make_diff, patched_files
from workbench.diffs.git import UNCONFIGURED, git, head_of
from workbench.diffs.history import borrow_objects, object_format
from workbench.errors import BadInput, WorkbenchError
from workbench.runtime.files import copy_file, put, remove
from workbench.runtime.named import files_in
from workbench.runtime.snapshot import Snapshot
from workbench.runtime.survey import survey
from workbench_sessions.snapshots import WORK

POLL_SECONDS = 0.2
_EDITORS_OWN = re.compile(r"(?:^|/)(?:\..*\.sw[a-p]|.*~|\.?#.*|4913|.*\.(?:orig|rej|bak|tmp))$")
_NAMELESS = {f"GIT_{role}_{what}": "workbench" for role in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
Stamp = tuple[int, int, int] | None


class EditedTree:
    """Once it is watched, `saved` is called with each new patch, from a thread of its own."""

    def __init__(self, root: Path, snapshot: Snapshot, saved: Callable[[bytes], object]) -> None:
        self.root = root
        self.diff = b""  # as last seen
        self.left_out: list[str] = []  # binary files, such as what a build has left
        self._original = snapshot.root
        self._files = [file for file in files_in(snapshot.root) if not (snapshot.root / file).is_symlink()]
        self._saved = saved
        self._unchanged: dict[str, Stamp] = {}
        self._watched: list[str] = []
        self._turn = threading.Lock()
        self._closed = threading.Event()

    def watch(self, trouble: Callable[[WorkbenchError], object]) -> None:
        threading.Thread(target=self._poll, args=(trouble,), daemon=True).start()

    def close(self) -> None:
        with self._turn:
            self._closed.set()

    def look(self, *, quietly: bool = False) -> None:
        with self._turn:
            diff = make_diff(self._changes())
            is_new, self.diff = diff != self.diff, diff
            if is_new and not (quietly or self._closed.is_set()):
                self._saved(diff)

    def load(self, diff: bytes) -> None:
        """Make the files those of a patch."""
        with self._turn:
            wanted = patched_files(self._original, diff) if diff else {}
            for file, data in ({file: old for file, (old, _) in self._changes().items()} | wanted).items():
                put(self.root, file, data)
            self.diff = diff

    def _poll(self, trouble: Callable[[WorkbenchError], object]) -> None:
        """An editor saves in several steps, so the files are read only once they have held still."""
        previous = read = None
        while not self._closed.wait(POLL_SECONDS):
            stamps = [self._stamp(name) for name in ("", *self._watched)]
            if stamps == previous and stamps != read:
                read = stamps
                try:
                    self.look()
                except OSError as error:
                    trouble(BadInput(f"{error.filename} cannot be read: {error.strerror}."))
                except WorkbenchError as error:
                    trouble(error)
            previous = stamps

    def _stamp(self, name: str) -> Stamp:
        with contextlib.suppress(OSError):
            found = (self.root / name).lstat()
            return found.st_ino, found.st_size, found.st_ctime_ns
        return None

    def _changes(self) -> dict[str, tuple[bytes | None, bytes | None]]:
        found = survey(self.root)
        added = (file for file in found.files if not _EDITORS_OWN.search(file))
        files = list(dict.fromkeys([*self._files, *added]))
        self._watched = [*found.folders, *files]
        self.left_out = []
        changes = {}
        for file in files:
            stamp = self._stamp(file)
            if (stamp and self._unchanged.get(file) == stamp) or (self.root / file).is_symlink():
                continue
            old, new = _contents(self._original / file), _contents(self.root / file)
            if old == new:
                self._unchanged[file] = stamp
            elif b"\0" in (old or b"") + (new or b""):
                self.left_out.append(file)
            else:
                changes[file] = old, new
        return changes


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else None


def work_tree_of(snapshot: Snapshot) -> Path:
    """A copy to edit in, which lasts as long as the session. It is made on first use, whole or not at all."""
    root = snapshot.folder / WORK / snapshot.origin.name
    if not root.is_dir():
        partial = snapshot.folder / WORK / ".partial"
        remove(partial)
        partial.mkdir(parents=True)
        for file in files_in(snapshot.root):
            (partial / file).parent.mkdir(parents=True, exist_ok=True)
            copy_file(snapshot.root / file, partial / file)
        _make_repository(partial, snapshot.origin)
        partial.rename(root)
    return root


def _make_repository(root: Path, origin: Path) -> None:
    """With the engineer's history for `git log` and `git blame`, and none of their repository's config."""

    def run(*arguments: str) -> str:
        return git(root, *arguments, env=UNCONFIGURED | _NAMELESS).decode().strip()

    head = ""
    with contextlib.suppress(BadInput):
        head = head_of(origin) if (origin / ".git").exists() else ""
    run("init", "--quiet", "--template=", *([f"--object-format={object_format(head)}"] if head else []))
    if head:
        borrow_objects(origin, root / ".git")
    run("add", "--all", "--force")
    tree = run("write-tree")
    if not head or tree != run("rev-parse", f"{head}^{{tree}}"):
        head = run("commit-tree", "-m", "The tree as the session found it", *(["-p", head] if head else []), tree)
    run("update-ref", "HEAD", head)
