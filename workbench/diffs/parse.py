"""Find the files and hunks in a unified diff."""

import os
import re
from collections import deque
from dataclasses import dataclass, field

from workbench.diffs.make import CONTEXT
from workbench.diffs.unwrap import PATCH_BYTES, REMAKE, unwrapped
from workbench.errors import BadInput

__all__ = ["ADDED", "KEPT", "PATCH_BYTES", "FileDiff", "Hunk", "parse"]

KEPT = b" "
REMOVED = b"-"
ADDED = b"+"

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(rb"(old|new|deleted|index|rename|copy|(dis)?similarity) ")
_MOVE = re.compile(rb"(rename|copy) (from|to) (.*)")
_UNSUPPORTED = re.compile(rb"GIT binary patch|Binary files .* differ|(new file mode|new mode|index \S+) 1[26]0000")
_CHANGED_LINE = re.compile(rb"(?!--- |-- ?\r?\n|---+\r?\n)[-+]")  # not a header, a mail's signature or a rule
_MISSING_FILE = re.compile(rb"\s(1970-01-01|1969-12-31) \d\d:\d\d:00")  # as `diff -N` marks one
_QUOTED_NAME = re.compile(rb'"((?:[^\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*)"')
_NO_LINE_END = b"\\"
_STRIPPED_CONTEXT = (b"\r", b"\n", b"\t")  # editors strip the space from an empty line, and before a tab


@dataclass
class Hunk:
    start: int  # the index of its first line in the old file
    lines: list[tuple[bytes, bytes]] = field(default_factory=list)  # (its mark, the line)

    @property
    def before(self) -> list[bytes]:
        return self._without(ADDED)

    @property
    def after(self) -> list[bytes]:
        return self._without(REMOVED)

    def _without(self, left_out: bytes) -> list[bytes]:
        return [line for mark, line in self.lines if mark != left_out]


@dataclass
class FileDiff:
    old: str | None  # as the patch spells it; None for a file that it creates
    new: str | None  # None for one that it deletes
    hunks: list[Hunk] = field(default_factory=list)
    moved: str = ""  # rename or copy

    @property
    def names(self) -> list[str]:
        """What the file may be called before the patch. In `diff a.c.orig a.c`, it is the new name that counts."""
        names = [self.old] if self.moved else [self.new, self.old]
        return list(filter(None, names))


def parse(data: bytes) -> list[FileDiff]:
    lines = deque(unwrapped(data))
    files: list[FileDiff] = []
    while lines:
        if lines[0].startswith(b"diff --git "):
            files.append(_git_file(lines))
        elif named := _named_file(lines):
            files.append(named)
        elif header := _HUNK.match(_next_supported(lines)):
            if not files:
                raise BadInput("The patch has a hunk but does not name its file.", REMAKE)
            files[-1].hunks.append(_hunk(header, lines))
    if not files:
        raise BadInput("The patch holds no unified diff.", REMAKE)
    return files


def _next_supported(lines: deque[bytes]) -> bytes:
    line = lines.popleft()
    if _UNSUPPORTED.match(line):
        raise BadInput("The patch changes a binary file, a link or a submodule.", "Leave that part out.")
    return line


def _named_file(lines: deque[bytes]) -> FileDiff | None:
    """Take a `---` line and its `+++` line, if they come next."""
    if len(lines) < 2 or (lines[0][:4], lines[1][:4]) != (b"--- ", b"+++ "):
        return None
    old = _name(lines.popleft()[4:])
    new = _name(lines.popleft()[4:])
    return FileDiff(old, new)


def _git_file(lines: deque[bytes]) -> FileDiff:
    """Take git's headers. They are all there is of a file that is only renamed, or is created or deleted empty."""
    names = lines.popleft().removeprefix(b"diff --git ").strip()
    middle = len(names) // 2
    file = FileDiff(_name(names[:middle]), _name(names[middle + 1 :]))
    while lines and _GIT_HEADER.match(lines[0]):
        _note_header(file, _next_supported(lines))
    if named := _named_file(lines):
        return FileDiff(named.old, named.new, moved=file.moved)
    return file


def _note_header(file: FileDiff, header: bytes) -> None:
    if move := _MOVE.match(header):
        file.moved = move[1].decode()
        if move[2] == b"from":
            file.old = f"a/{_name(move[3])}"
        else:
            file.new = f"b/{_name(move[3])}"
    elif header.startswith(b"new file"):
        file.old = None
    elif header.startswith(b"deleted file"):
        file.new = None


def _name(text: bytes) -> str | None:
    """A file's name without its date and quotes; None where the file does not exist."""
    name = re.split(rb"\t| \d{4}-\d\d-\d\d \d\d:", text)[0].strip()
    if name == b"/dev/null" or _MISSING_FILE.search(text):
        return None
    if quoted := _QUOTED_NAME.fullmatch(name):
        name = quoted[1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _hunk(header: re.Match[bytes], lines: deque[bytes]) -> Hunk:
    """Take as many lines as the header states."""
    first, old_left, new_left = map(int, header.groups(b"1"))
    hunk = Hunk(max(first - 1, 0) if old_left else first)  # one that only inserts names the line before it
    line_end = b"\r\n" if header.string.endswith(b"\r\n") else b"\n"  # the whole patch may have been given CRLF
    while max(old_left, new_left) > 0 and (marked := _marked_line(lines, line_end)):
        hunk.lines.append(marked)
        old_left -= marked[0] != ADDED
        new_left -= marked[0] != REMOVED
    # Only trailing context may be missing: it is often blank, and trimmed.
    if not 0 <= old_left == new_left < CONTEXT or _continues(lines):
        raise BadInput(f"The hunk `{header[0].decode()}` does not have the number of lines that it states.", REMAKE)
    return hunk


def _marked_line(lines: deque[bytes], line_end: bytes) -> tuple[bytes, bytes] | None:
    """Take a line of a hunk, if one comes next, and the note that it has no line end."""
    if not lines or not lines[0].startswith((KEPT, REMOVED, ADDED, *_STRIPPED_CONTEXT)):
        return None
    line = lines.popleft().replace(line_end, b"\n")
    if line.startswith(_STRIPPED_CONTEXT):
        line = KEPT + line
    if lines and lines[0].startswith(_NO_LINE_END):
        lines.popleft()
        line = line.removesuffix(b"\n")
    return line[:1], line[1:]


def _continues(lines: deque[bytes]) -> bool:
    """Whether changed lines follow, which would be lost without a word."""
    for line in lines:
        if not line.startswith(KEPT):
            return _CHANGED_LINE.match(line) is not None
    return False
