"""What a patch would do to a tree."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from workbench.diffs.make import make_diff, split_lines
from workbench.diffs.parse import FileDiff, Hunk, parse
from workbench.errors import BadInput

_NOT_COMPARED = b" \t\r\n" + bytes(range(128, 256))  # what pasting changes: white space and encodings
_INSIDE = "A patch may change only files under --src."


class AlreadyApplied(BadInput):
    """The tree has the patch's changes."""


def patched_files(root: Path, diff: bytes) -> dict[str, bytes | None]:
    """The new contents of each file that the patch changes; None for one that it deletes."""
    tree = _Tree(root)
    files = parse(diff)
    # A file that exists shows how many folders to strip, so a new one takes its level from the others.
    tree.level = next((found[1] for file in files if file.old and (found := tree.find(file))), None)
    for file in files:
        tree.apply(file)
    changed = {path: data for path, data in tree.changed.items() if data != tree.original(path)}
    if not changed:
        raise BadInput("The patch is empty: it changes no line.", "Check that it is the file you meant.")
    return changed


def normalise(root: Path, diff: bytes) -> bytes:
    """Anyone's patch, as one that `git apply` takes in the root of this tree."""
    tree = _Tree(root)
    return make_diff({path: (tree.original(path), new) for path, new in patched_files(root, diff).items()})


class _Tree:
    """The user's tree, under the changes made so far."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.changed: dict[str, bytes | None] = {}
        self.level: int | None = None

    def original(self, path: str) -> bytes | None:
        try:
            return (self.root / path).read_bytes() if (self.root / path).is_file() else None
        except OSError as error:
            raise BadInput(f"The patch names {path}, which cannot be read: {error.strerror}.") from error

    def read(self, path: str) -> bytes | None:
        return self.changed[path] if path in self.changed else self.original(path)

    def find(self, file: FileDiff) -> tuple[str, int] | None:
        """The existing file that is meant, and the number of folders stripped from its name."""
        names = [name for name in ((file.old,) if file.moved else (file.new, file.old)) if name]
        options = [
            (self._inside("/".join(parts[level:])), level)
            for parts in (PurePosixPath(name).parts for name in names)
            if ".." not in parts
            for level in sorted(range(parts[:1] == ("/",), len(parts)), key=lambda n: (n != _usual_level(parts), n))
        ]
        return next((option for option in options if option[0] and self.read(option[0]) is not None), None)

    def apply(self, file: FileDiff) -> None:
        if file.old is None:
            self._create(file.new or "", _patched(file.new or "", b"", file.hunks))
            return
        found = self.find(file)
        if not found:
            name = self._destination(file.new or file.old)
            raise BadInput(f"The patch changes {name}, which is not in the tree.", "Check --src.")
        path = found[0]
        data = _patched(path, self.read(path) or b"", file.hunks)
        if file.new is None and data:
            raise BadInput(f"The patch does not apply: it deletes {path}, which has other contents.", "Check --src.")
        if file.moved and file.new:
            self._create(file.new, data)
        if file.moved != "copy":
            self.changed[path] = None if file.moved or file.new is None else data

    def _create(self, name: str, data: bytes) -> None:
        path = self._destination(name)
        if self.read(path) == data:
            raise AlreadyApplied(f"The tree already has the patch's {path}.", "Give --src a tree from before it.")
        if self.read(path) is not None or (self.root / path).is_dir():
            raise BadInput(f"The patch does not apply: it creates {path}, which exists.", "Check --src.")
        self.changed[path] = data

    def _destination(self, name: str) -> str:
        parts = PurePosixPath(name).parts
        level = _usual_level(parts) if self.level is None else self.level
        outside = ".." in parts or (name.startswith("/") and not level)
        if outside or not (path := self._inside("/".join(parts[level:]))):
            raise BadInput(f"The patch reaches outside the tree: {name or '/dev/null'}.", _INSIDE)
        return path

    def _inside(self, path: str) -> str:
        """The path with links followed; nothing if that leaves the tree or enters git's own files."""
        if "\0" in path:
            return ""
        real = Path(os.path.realpath(self.root / path))
        parts = real.relative_to(self.root).parts if real.is_relative_to(self.root) else ()
        return "" if ".git" in map(str.lower, parts) else "/".join(parts)


def _usual_level(parts: tuple[str, ...]) -> int:
    return int(len(parts) > 1 and parts[0] in ("a", "b"))


def _patched(path: str, data: bytes, hunks: list[Hunk]) -> bytes:
    lines = split_lines(data)
    result: list[bytes] = []
    position = drift = 0
    for hunk in hunks:
        wanted = hunk.side(b"-")
        at = _locate(lines, wanted, hunk.start + drift, position)
        if at is None:
            raise _mismatch(path, lines, hunk)
        result += lines[position:at] + _replacement(hunk, lines[at : at + len(wanted)])
        position, drift = at + len(wanted), at - hunk.start
    result += lines[position:]
    return b"".join([line if line.endswith(b"\n") else line + b"\n" for line in result[:-1]] + result[-1:])


def _locate(lines: list[bytes], wanted: list[bytes], expected: int, earliest: int) -> int | None:
    """Where the lines are: at the stated place if they fit there, else at the nearest."""
    if not wanted:
        return expected if earliest <= expected <= len(lines) else None

    def places(key: Callable[[bytes], bytes]) -> list[int]:
        have, want = list(map(key, lines)), list(map(key, wanted))
        return [at for at in range(earliest, len(have)) if have[at] == want[0] and have[at : at + len(want)] == want]

    if expected >= earliest and list(map(_loose, lines[expected : expected + len(wanted)])) == [*map(_loose, wanted)]:
        return expected
    return min(places(bytes.rstrip) or places(_loose), key=lambda at: abs(at - expected), default=None)


def _loose(line: bytes) -> bytes:
    return line.translate(None, _NOT_COMPARED)


def _replacement(hunk: Hunk, found: list[bytes]) -> list[bytes]:
    """Context keeps the file's own bytes. New lines take the file's line end if the patch has lost it."""
    ends = {_end(have) for have, want in zip(found, hunk.side(b"-"), strict=True) if _end(have) != _end(want)} - {b""}
    own, lines = iter(found), []
    for mark, line in hunk.lines:
        if mark == b"+":
            lines.append(line.rstrip(b"\r\n") + max(ends) if ends and _end(line) else line)
        elif (kept := next(own)) and mark == b" ":
            lines.append(kept)
    return lines


def _end(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :] if line.endswith(b"\n") else b""


def _mismatch(path: str, lines: list[bytes], hunk: Hunk) -> BadInput:
    if hunk.side(b"+") and _locate(lines, hunk.side(b"+"), hunk.start, 0) is not None:
        return AlreadyApplied(f"The patch is already applied to {path}.", "Give --src a tree from before it.")
    return BadInput(
        f"The patch does not apply: {path} does not have the lines that it expects near line {hunk.start + 1}.",
        "Make the patch against this tree, or give --src the tree that it was made for.",
        b"".join(hunk.side(b"-")[:12]).decode(errors="replace"),
    )
