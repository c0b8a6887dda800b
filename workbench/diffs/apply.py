"""What a patch would do to a tree."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from workbench.diffs.hunks import AlreadyApplied, patched
from workbench.diffs.make import make_diff
from workbench.diffs.parse import FileDiff, parse
from workbench.errors import BadInput

_INSIDE = "A patch may change only files under --src."


def patched_files(root: Path, diff: bytes) -> dict[str, bytes | None]:
    """The new contents of each file that the patch changes; None for one that it deletes."""
    tree = _Tree(root)
    tree.apply(parse(diff))
    changed = {path: data for path, data in tree.changed.items() if data != tree.original(path)}
    if not changed:
        raise BadInput("The patch is empty: it changes no line.", "Check that it is the file you meant.")
    return changed


def normalise(root: Path, diff: bytes) -> bytes:
    """Anyone's patch, as one that `git apply` takes in the root of this tree."""
    tree = _Tree(root)
    return make_diff({path: (tree.original(path), new) for path, new in patched_files(root, diff).items()})


class _Found(NamedTuple):
    path: str
    level: int  # how many folders were stripped from the patch's name, as by `patch -p`


class _Tree:
    """The user's tree, under the changes made so far."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._level: int | None = None
        self.changed: dict[str, bytes | None] = {}

    def original(self, path: str) -> bytes | None:
        file = self._root / path
        try:
            return file.read_bytes() if file.is_file() else None
        except OSError as error:
            raise BadInput(f"The patch names {path}, which cannot be read: {error.strerror}.") from error

    def apply(self, files: list[FileDiff]) -> None:
        self._level = self._level_of(files)
        for file in files:
            if file.old is None:
                name = file.new or ""
                self._create(name, patched(name, b"", file.hunks))
            else:
                self._change(file, self._existing(file))

    def _level_of(self, files: list[FileDiff]) -> int | None:
        """A file that exists shows how many folders to strip, so a new one takes its level from the others."""
        for file in files:
            if file.old and (found := self._find(file)):
                return found.level
        return None

    def _read(self, path: str) -> bytes | None:
        if path in self.changed:
            return self.changed[path]
        return self.original(path)

    def _find(self, file: FileDiff) -> _Found | None:
        """The existing file that is meant."""
        for name in file.names:
            parts = PurePosixPath(name).parts
            for level in _possible_levels(parts):
                path = self._inside(parts[level:])
                if path and self._read(path) is not None:
                    return _Found(path, level)
        return None

    def _existing(self, file: FileDiff) -> str:
        if found := self._find(file):
            return found.path
        name = self._destination(file.new or file.old or "")
        raise BadInput(f"The patch changes {name}, which is not in the tree.", "Check --src.")

    def _change(self, file: FileDiff, path: str) -> None:
        data = patched(path, self._read(path) or b"", file.hunks)
        if file.new is None:
            self._delete(path, data)
        elif not file.moved:
            self.changed[path] = data
        else:
            self._create(file.new, data)
            if file.moved == "rename":
                self.changed[path] = None

    def _delete(self, path: str, left_over: bytes) -> None:
        if left_over:
            raise BadInput(f"The patch does not apply: it deletes {path}, which has other contents.", "Check --src.")
        self.changed[path] = None

    def _create(self, name: str, data: bytes) -> None:
        path = self._destination(name)
        existing = self._read(path)
        if existing == data:
            raise AlreadyApplied(f"The tree already has the patch's {path}.", "Give --src a tree from before it.")
        if existing is not None or (self._root / path).is_dir():
            raise BadInput(f"The patch does not apply: it creates {path}, which exists.", "Check --src.")
        self.changed[path] = data

    def _destination(self, name: str) -> str:
        """The path in the tree for a name that no file has yet."""
        parts = PurePosixPath(name).parts
        level = _usual_level(parts) if self._level is None else self._level
        path = self._inside(parts[level:])
        if not path or level not in _possible_levels(parts):
            raise BadInput(f"The patch reaches outside the tree: {name or '/dev/null'}.", _INSIDE)
        return path

    def _inside(self, parts: tuple[str, ...]) -> str:
        """The path with links followed; nothing if that leaves the tree or enters git's own files."""
        path = "/".join(parts)
        if "\0" in path:
            return ""
        real = Path(os.path.realpath(self._root / path))
        if not real.is_relative_to(self._root):
            return ""
        followed = real.relative_to(self._root).parts
        return "" if ".git" in map(str.lower, followed) else "/".join(followed)


def _possible_levels(parts: tuple[str, ...]) -> list[int]:
    """The usual one first. An absolute name must lose at least its root, and one that climbs has none."""
    if ".." in parts:
        return []
    least = 1 if PurePosixPath(*parts).is_absolute() else 0
    return sorted(range(least, len(parts)), key=lambda level: level != _usual_level(parts))


def _usual_level(parts: tuple[str, ...]) -> int:
    has_gits_prefix = len(parts) > 1 and parts[0] in ("a", "b")
    return int(has_gits_prefix)
