"""The scratch folder: one copy of the tree to build in, and snapshots of it to run in."""

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from workbench.errors import BadInput
from workbench.home import home
from workbench.reports.paths import DEPENDENCIES

Changes = Mapping[str, bytes | None]  # new contents by relative path; None deletes
TREE = "/tree"  # where the sandbox shows the copy
_HISTORY = {".git", ".hg", ".svn"}
# Left-overs of the user's own build would be taken as up to date, though they are not sanitized.
_STALE_NAMES = {"CMakeCache.txt", "CMakeFiles", "meson-private", ".ninja_log", ".ninja_deps"}
_STALE_SUFFIXES = (".o", ".lo", ".gch")


class Workspace:
    def __init__(self, src: Path) -> None:
        self.src = src
        with swept_scratch() as scratch:
            self.root = Path(tempfile.mkdtemp(dir=scratch))
            self._held = os.open(self.root, os.O_RDONLY)
            fcntl.flock(self._held, fcntl.LOCK_EX)
        self.tree = self.root / "tree"
        self._changes: dict[str, bytes | None] = {}
        self._copied: set[tuple[int, int]] = set()

    def copy_tree(self, *, keep_built: bool) -> None:
        """Start again from the user's tree. Times are kept, so that autotools regenerates nothing."""
        remove(self.tree)
        self._changes, self._copied, linked = {}, set(), self.dependencies

        def ignored(folder: str, names: list[str]) -> list[str]:
            paths = (Path(folder, name) for name in names)
            return [path.name for path in paths if path in linked or _left_out(path, keep_built)]

        try:
            shutil.copytree(self.src, self.tree, symlinks=True, ignore=ignored, copy_function=self._copy)
        except OSError as error:
            raise BadInput(f"{self.src} cannot be copied.", "Check its permissions and the disk.", str(error)) from None
        _make_writable(self.tree)
        for path in linked:
            (self.tree / path.name).symlink_to(path)

    @property
    def dependencies(self) -> list[Path]:
        """Installed packages in the tree's root. They are large and never patched, so they are shown, not copied."""
        return [path for name in DEPENDENCIES if (path := self.src / name).is_dir() and not path.is_symlink()]

    def set_sources(self, changes: Changes) -> list[str]:
        """Make the copy differ from the user's tree by just `changes`, and name the files that were touched."""
        restored = {file: read_inside(self.src, file) if (self.src / file).exists() else None for file in self._changes}
        wanted = restored | dict(changes)
        touched = [file for file, text in wanted.items() if file not in self._changes or self._changes[file] != text]
        for file in touched:
            put(self.tree, file, wanted[file])
        self._changes = dict(changes)
        return touched

    @contextlib.contextmanager
    def trying(self, file: str, text: bytes) -> Iterator[None]:
        """Give a source other contents for a moment, without making it look new to the build."""
        path, aside = self.tree / file, self.root / f"aside-{threading.get_ident()}"
        _check_inside(self.tree, file)
        path.rename(aside)
        try:
            put(self.tree, file, text)
            yield
        finally:
            aside.rename(path)

    def touch(self, file: str) -> None:
        """Make a source look new to the build."""
        if (self.tree / file).resolve().is_relative_to(self.tree.resolve()) and (self.tree / file).is_file():
            put(self.tree, file, (self.tree / file).read_bytes())

    def snapshot(self, source: Path, *, linked: bool = True) -> Path:
        """A tree for one runner. What the build made is copied, since a later build may rewrite it in place."""
        target = Path(tempfile.mkdtemp(dir=self.root)) / "tree"

        def link_or_copy(old: str, new: str) -> None:
            found = os.lstat(old)
            if linked and ((found.st_ino, found.st_mtime_ns) in self._copied or old.endswith((".o", ".a", ".d"))):
                os.link(old, new, follow_symlinks=False)
            elif stat.S_ISREG(found.st_mode):
                shutil.copy2(old, new)

        shutil.copytree(source, target, symlinks=True, copy_function=link_or_copy)
        return target

    def close(self) -> None:
        remove(self.root)
        os.close(self._held)

    def _copy(self, old: str, new: str) -> None:
        shutil.copy2(old, new)
        found = os.lstat(new)
        Path(new).chmod(found.st_mode | stat.S_IWUSR)
        self._copied.add((found.st_ino, found.st_mtime_ns))


def keep_tree(src: Path, target: Path) -> None:
    """A copy of the sources as they are now, which appears whole or not at all."""
    with contextlib.closing(Workspace(src)) as workspace:
        workspace.copy_tree(keep_built=False)
        shutil.move(workspace.tree, target)


def read_inside(tree: Path, file: str) -> bytes:
    path = (tree / file).resolve()
    if not path.is_relative_to(tree.resolve()) or not path.is_file():
        raise BadInput(f"{file} is not in {tree}.", "Point --src at the tree that the report came from.")
    return path.read_bytes()


def put(tree: Path, file: str, text: bytes | None) -> None:
    """Replace a file without writing through any link that the tree or its build has planted."""
    path = tree / file
    _check_inside(tree, file)
    mode = path.lstat().st_mode if path.is_file() and not path.is_symlink() else 0o644
    path.unlink(missing_ok=True)
    if text is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
        path.chmod(stat.S_IMODE(mode))


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _check_inside(tree: Path, file: str) -> None:
    if not (tree / file).parent.resolve().is_relative_to(tree.resolve()):
        raise BadInput(f"{file} leads outside the tree.")


def _left_out(path: Path, keep_built: bool) -> bool:
    mode = path.lstat().st_mode
    if path.name in _HISTORY or path == home() or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode)):
        return True
    if keep_built:
        return False
    if path.name in _STALE_NAMES or path.name.endswith(_STALE_SUFFIXES):
        return True
    if stat.S_ISREG(mode) and mode & stat.S_IXUSR and ".so" not in path.name:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"
    return False


def _make_writable(root: Path) -> None:
    root.chmod(0o700)
    for parent, folders, _ in os.walk(root):
        for path in (Path(parent, name) for name in folders):
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | stat.S_IRWXU)


@contextlib.contextmanager
def swept_scratch() -> Iterator[Path]:
    """Locked, and without the folders of workbenches that were killed: a live one holds a lock on its own."""
    scratch = home() / "scratch"
    scratch.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (scratch / ".lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        for folder in scratch.glob("tmp*"):
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                held = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, held)
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove(folder)
        yield scratch
