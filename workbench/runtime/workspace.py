"""The work folder: one copy of the snapshot to build in, and copies of that to run in."""

import contextlib
import os
import stat
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import Path

from workbench.errors import BadInput
from workbench.runtime import links
from workbench.runtime.files import check_folder, copy_file, is_inside, put, read_inside, remove
from workbench.runtime.scratch import Scratch
from workbench.runtime.snapshot import Snapshot

Changes = Mapping[str, bytes | None]  # new contents by relative path; None deletes
TREE = "/tree"  # where the sandbox shows the copy

LONG_AGO = 1  # a time before every source's; to some build tools 0 means a missing file
_NEVER_REWRITTEN = (".o", ".a", ".d")  # a build replaces these, and does not write into them


class Workspace:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._scratch = Scratch()
        self.root = self._scratch.folder
        self.tree = self.root / "tree"
        self.ignored: list[str] = []  # those of the ignored files and folders that the copy has
        self.lent: set[str] | None = None  # those of them that are not empty; None: all, until the needs are known
        self.rewritten: frozenset[str] = frozenset()  # files that runs write into, so that no two runners share them
        self.left_out: dict[str, Path] = {}  # what the builder did not want in the copy, and where it is
        self.links_out: dict[str, Path] = {}  # the links that leave the tree, and where they lead
        self._is_unwanted: Callable[[Path], bool] = _never
        self._restored: set[str] = set()
        self._changes: dict[str, bytes | None] = {}
        self._copied: set[tuple[int, int]] = set()  # the inode and time of each file that no build has touched
        self._pool = self.root / "pool"
        self._pool.mkdir()
        self._pool_turn = threading.Lock()

    @property
    def packages(self) -> list[Path]:
        return self.snapshot.packages

    @property
    def withheld(self) -> list[str]:
        """The ignored files and folders that are empty in the copy."""
        return [] if self.lent is None else [name for name in self.ignored if name not in self.lent]

    def copy_tree(self, is_unwanted: Callable[[Path], bool] | None = None) -> None:
        """Start again from the snapshot."""
        remove(self.tree)
        self._is_unwanted = is_unwanted or _never
        self._changes = {}
        self._copied = set()
        self._restored = set()
        self.left_out = {}
        self.ignored = []
        with _disk_explained():
            self._copy_from(self.snapshot.root, "", self.tree)
            for name in self.snapshot.ignored:
                self._take_ignored(name)
            for path in self.packages:
                (self.tree / path.name).symlink_to(path)

    def lend(self, name: str, tree: Path) -> None:
        """Copy an ignored file or folder from the engineer's tree, without what cannot be read."""
        _clear(tree, name)
        with _disk_explained():
            self._copy_from(self.snapshot.origin, name, tree)

    def restore(self, names: Collection[str]) -> None:
        """Bring in files that were left out. They look old, so a build that can make them anew does."""
        ignored = set(self.snapshot.ignored)
        for name in self.left_out.keys() & names:
            _clear(self.tree, name)
            with _disk_explained():
                self._copy_original(self.left_out[name], self.tree, name)
                os.utime(self.tree / name, (LONG_AGO, LONG_AGO), follow_symlinks=False)
            self._restored.add(name)
            if name in ignored:
                self.ignored.append(name)

    def is_as_restored(self, name: str) -> bool:
        """Whether it was brought in, and no build has made it anew."""
        path = self.tree / name
        if name not in self._restored or not os.path.lexists(path):
            return False
        return name in self.withheld or path.lstat().st_mtime == LONG_AGO

    def real_name(self, file: str) -> str:
        """The file of the tree that a path leads to, through its links. One that the build made may be absolute."""
        end = Path(os.path.realpath(self.tree / file))
        for root in (self.tree.resolve(), TREE):
            if end.is_relative_to(root):
                return str(end.relative_to(root))
        return file

    def withhold_all_but(self, needed: Collection[str]) -> None:
        """From now on the other ignored files are empty, since a build may still want to see their times."""
        self.lent = set(needed)
        for name in self.withheld:
            self._stand_in(name)

    def set_sources(self, changes: Changes) -> list[str]:
        """Make the copy differ from the snapshot by just `changes`, and name the files that were touched."""
        wanted = {file: self.original(file) for file in self._changes} | dict(changes)
        touched = [file for file, data in wanted.items() if file not in self._changes or self._changes[file] != data]
        for file in touched:
            put(self.tree, file, wanted[file])
        self._changes = dict(changes)
        return touched

    def original(self, file: str) -> bytes | None:
        root = self.snapshot.root
        return read_inside(root, file) if is_inside(root, file) else None

    @contextlib.contextmanager
    def trying(self, file: str, data: bytes) -> Iterator[None]:
        """Give a source other contents for a moment, without making it look new to the build."""
        check_folder(self.tree, file)
        path = self.tree / file
        aside = self.root / f"aside-{threading.get_ident()}"
        path.rename(aside)
        try:
            put(self.tree, file, data)
            yield
        finally:
            aside.rename(path)

    def touch(self, file: str) -> None:
        """Make a source look new to the build."""
        if is_inside(self.tree, file):
            put(self.tree, file, read_inside(self.tree, file))

    def frozen(self) -> Path:
        """The copy as it is now, never to be run in. What the build made is copied, since it may do so again."""

        def link_or_copy(old: Path, new: Path) -> None:
            found = old.lstat()
            if (found.st_ino, found.st_mtime_ns) in self._copied or old.name.endswith(_NEVER_REWRITTEN):
                os.link(old, new, follow_symlinks=False)
            else:
                copy_file(old, new)

        return self._new_tree(self.tree, link_or_copy)

    def made(self) -> Iterator[Path]:
        """The plain files of the copy that a build or a change has written."""
        for parent, _, names in os.walk(self.tree):
            for name in names:
                found = os.lstat(f"{parent}/{name}")
                is_as_copied = (found.st_ino, found.st_mtime_ns) in self._copied or found.st_mtime == LONG_AGO
                if stat.S_ISREG(found.st_mode) and not is_as_copied:
                    yield Path(parent, name)

    def linked_copy(self, source: Path) -> Path:
        """One that shares every file, for a command that only reads."""
        return self._new_tree(source, partial(os.link, follow_symlinks=False))

    def own_copy(self, source: Path) -> Path:
        """One that shares nothing, for a command that may write anywhere."""
        return self._new_tree(source, copy_file)

    def runner_copy(self, source: Path) -> Path:
        """Runners share their files with each other but not with `source`, so no run can change a later build."""

        def share_or_copy(old: Path, new: Path) -> None:
            if old.is_symlink() or str(old).removeprefix(f"{source}/") in self.rewritten:
                copy_file(old, new)
            else:
                os.link(self._pooled(old), new)

        with self._pool_turn:
            return self._new_tree(source, share_or_copy)

    def note_rewritten(self, files: Collection[str]) -> None:
        with self._pool_turn:
            if not self.rewritten.issuperset(files):
                self.rewritten = self.rewritten.union(files)
                remove(self._pool)
                self._pool.mkdir()

    def close(self) -> None:
        self._scratch.close()

    def _pooled(self, path: Path) -> Path:
        found = path.stat()
        shared = self._pool / f"{found.st_ino}-{found.st_mtime_ns}-{found.st_size}"
        # A run that took its runner down with it has not said what it wrote.
        if not shared.exists() or shared.stat().st_mtime_ns != found.st_mtime_ns:
            shared.unlink(missing_ok=True)
            copy_file(path, shared)
        return shared

    def _new_tree(self, source: Path, copy: Callable[[Path, Path], None]) -> Path:
        with _disk_explained():
            target = Path(tempfile.mkdtemp(dir=self.root), "tree")
            _copy_all(source, target, copy, _never)
        return target

    def _take_ignored(self, name: str) -> None:
        path = self.snapshot.origin / name
        is_lent = self.lent is None or name in self.lent
        if not os.access(path, os.R_OK):
            return
        if self._is_unwanted(path):
            if is_lent:
                self.left_out[name] = path
            return
        self.ignored.append(name)
        if is_lent:
            self.lend(name, self.tree)
        else:
            self._stand_in(name)

    def _copy_from(self, root: Path, name: str, tree: Path) -> None:
        def is_left_out(path: Path) -> bool:
            if not _is_readable(path):
                return True
            is_unwanted = self._is_unwanted(path)
            if is_unwanted and tree == self.tree:
                self.left_out[str(path.relative_to(root))] = path
            return is_unwanted

        def copy(old: Path, _: Path) -> None:
            self._copy_original(old, tree, str(old).removeprefix(f"{root}/"))

        _copy_all(root / name, tree / name, copy, is_left_out)

    def _copy_original(self, old: Path, tree: Path, name: str) -> None:
        new = tree / name
        copy_file(old, new)
        if new.is_symlink():
            self._keep_inside(new, name)
        found = new.lstat()
        self._copied.add((found.st_ino, found.st_mtime_ns))

    def _keep_inside(self, link: Path, name: str) -> None:
        """A link that leads into the engineer's tree by an absolute path, or from outside, is led into the copy."""
        origin = self.snapshot.origin.resolve()
        end = links.far_end(origin, name, link.readlink())
        if end is None:
            return
        if end.is_relative_to(origin):
            link.unlink()
            link.symlink_to(os.path.relpath(end, (origin / name).parent))
        elif links.is_missed(end):
            self.links_out[name] = end

    def _stand_in(self, name: str) -> None:
        theirs = self.snapshot.origin / name
        ours = self.tree / name
        if theirs.is_symlink():  # it holds nothing, and no one is seen to open it
            self.lend(name, self.tree)
            return
        _clear(self.tree, name)
        if theirs.is_dir():
            ours.mkdir()
        elif theirs.exists():
            ours.touch()
            os.utime(ours, ns=(theirs.stat().st_atime_ns, theirs.stat().st_mtime_ns))


def _never(_: Path) -> bool:
    return False


def _is_readable(path: Path) -> bool:
    if path.is_symlink():
        return True
    return os.access(path, os.R_OK | os.X_OK if path.is_dir() else os.R_OK)


def _copy_all(old: Path, new: Path, copy: Callable[[Path, Path], None], is_left_out: Callable[[Path], bool]) -> None:
    """A file, a link or a whole folder. Sockets and the like are passed over."""
    waiting = [(old, new)]
    while waiting:
        source, target = waiting.pop()
        mode = source.lstat().st_mode
        if stat.S_ISDIR(mode):
            target.mkdir()
            waiting += [(path, target / path.name) for path in source.iterdir() if not is_left_out(path)]
        elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            copy(source, target)


def _clear(tree: Path, name: str) -> None:
    check_folder(tree, name)
    path = tree / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        remove(path)
    else:
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def _disk_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"The tree cannot be copied: {error.strerror} ({error.filename})."
        raise BadInput(cause, "Check the disk that WORKBENCH_HOME is on.") from error
