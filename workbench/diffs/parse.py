"""Find the files and hunks in a unified diff, whatever mail, Markdown or editor it has been through."""

import codecs
import os
import re
from collections import deque
from dataclasses import dataclass, field

from workbench.diffs.make import CONTEXT, split_lines
from workbench.errors import BadInput
from workbench.text import text_of

PATCH_BYTES = 4 << 20  # a fix that anyone can review is a thousandth of this
REMAKE = "Make it again with `git diff` or `diff -u`."

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_HEADER = re.compile(rb"([ \t>]*+)(?:--- |diff --git )")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_UNSUPPORTED = re.compile(rb"GIT binary patch|Binary files .* differ|(new file mode|new mode|index \S+) 1[26]0000")


@dataclass
class Hunk:
    start: int  # the index of its first line in the old file
    lines: list[tuple[bytes, bytes]] = field(default_factory=list)  # (one of " -+", the line)

    def side(self, sign: bytes) -> list[bytes]:
        return [line for mark, line in self.lines if mark in (b" ", sign)]


@dataclass
class FileDiff:
    old: str | None  # as the patch spells it; None for a file that it creates
    new: str | None  # None for one that it deletes
    hunks: list[Hunk] = field(default_factory=list)
    moved: str = ""  # rename or copy


def parse(data: bytes) -> list[FileDiff]:
    lines = deque(_unwrapped(data))
    files: list[FileDiff] = []
    announced = False  # whether a `diff --git` line has opened the file that `---` is about to name
    while lines:
        line = lines.popleft()
        if line.startswith(b"diff --git "):
            files.append(_git_header(line, lines))
            announced = True
        elif line.startswith(b"--- ") and lines and lines[0].startswith(b"+++ "):
            moved = files.pop().moved if announced else ""
            files.append(FileDiff(_name(line[4:]), _name(lines.popleft()[4:]), moved=moved))
            announced = False
        elif header := _HUNK.match(line):
            if not files:
                raise BadInput("The patch has a hunk but does not name its file.", REMAKE)
            files[-1].hunks.append(_hunk(header, lines))
        elif _UNSUPPORTED.match(line):
            raise BadInput("The patch changes a binary file, a link or a submodule.", "Leave that part out.")
        else:
            announced = False
    if not files:
        raise BadInput("The patch is empty." if not data.strip() else "The patch holds no unified diff.", REMAKE)
    return files


def _unwrapped(data: bytes) -> list[bytes]:
    """The lines without a byte order mark, colours, or the quoting that the first header has."""
    if len(data) > PATCH_BYTES:
        raise BadInput(f"The patch is larger than {PATCH_BYTES >> 20} MiB.", "Leave out all but the fix.")
    data = _unmarked(data)
    if b"\r+++ " in data and b"\n+++ " not in data:
        raise BadInput("The patch's lines end in a lone CR.", "Save it with LF or CRLF.")
    if re.search(rb"^\x1b\[[0-9;]*m", data, re.MULTILINE):  # elsewhere in a line, it may be the source's own
        data = _COLOUR.sub(b"", data)
    lines = split_lines(data)
    if lines and not lines[-1].endswith(b"\n"):
        lines[-1] += b"\n"
    prefix = next((header[1] for line in lines if (header := _HEADER.match(line))), b"")
    return [line[len(prefix) :] if line.startswith(prefix) else line.removeprefix(prefix.rstrip()) for line in lines]


def _unmarked(data: bytes) -> bytes:
    """UTF-16 becomes UTF-8. Any other patch keeps its bytes, since they are those of the sources."""
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.removeprefix(codecs.BOM_UTF8)
    try:
        return text_of(data).encode()
    except UnicodeError as error:
        raise BadInput("The patch is marked as UTF-16, but is cut short or damaged.", REMAKE) from error


def _git_header(line: bytes, lines: deque[bytes]) -> FileDiff:
    """All there is of a file that is only renamed, or is created or deleted empty."""
    names = line.removeprefix(b"diff --git ").strip()
    file = FileDiff(_name(names[: len(names) // 2]), _name(names[len(names) // 2 + 1 :]))
    while lines and re.match(rb"(old|new|deleted|index|rename|copy|(dis)?similarity) ", lines[0]):
        if _UNSUPPORTED.match(lines[0]):
            break
        header = lines.popleft()
        if move := re.match(rb"(rename|copy) (from|to) (.*)", header):
            file.moved = move[1].decode()
            if move[2] == b"from":
                file.old = f"a/{_name(move[3])}"
            else:
                file.new = f"b/{_name(move[3])}"
        elif header.startswith(b"new file"):
            file.old = None
        elif header.startswith(b"deleted file"):
            file.new = None
    return file


def _name(text: bytes) -> str | None:
    if re.search(rb"\s(1970-01-01|1969-12-31) \d\d:\d\d:00", text):  # how `diff -N` marks a missing file
        return None
    name = re.split(rb"\t| \d{4}-\d\d-\d\d \d\d:", text)[0].strip()
    if quoted := re.fullmatch(rb'"((?:[^\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*)"', name):
        name = quoted[1].decode("unicode_escape").encode("latin-1")
    return None if name == b"/dev/null" else os.fsdecode(name)


def _hunk(header: re.Match[bytes], lines: deque[bytes]) -> Hunk:
    old, new = int(header[2] or 1), int(header[3] or 1)
    hunk = Hunk(max(0, int(header[1]) - bool(old)))
    converted = header.string.endswith(b"\r\n")  # the whole patch was given CRLF line ends
    while lines and (old > 0 or new > 0 or lines[0].startswith(b"\\")):
        line = lines[0].removesuffix(b"\r\n") + b"\n" if converted and lines[0].endswith(b"\r\n") else lines[0]
        if line.startswith(b"\\") and hunk.lines:
            mark, text = hunk.lines.pop()
            hunk.lines.append((mark, text.removesuffix(b"\n")))
        elif line[:1] in b" -+\r\n\t":
            # Editors strip the space from an empty line of context, and before a tab.
            mark, text = (line[:1], line[1:]) if line[:1] in b" -+" else (b" ", line)
            hunk.lines.append((mark, text))
            old, new = old - (mark != b"+"), new - (mark != b"-")
        else:
            break
        lines.popleft()
    # Only trailing context may be missing: it is often blank, and trimmed.
    if old != new or not 0 <= old < CONTEXT or _continues(lines):
        name = header[0].decode()
        raise BadInput(f"The hunk `{name}` does not have the number of lines that it states.", REMAKE)
    return hunk


def _continues(lines: deque[bytes]) -> bool:
    """Whether changed lines follow, which would be lost without a word."""
    for line in lines:
        if not line.startswith(b" "):
            return line[:1] in b"+-" and not re.match(rb"--- |-- ?\r?\n|---+\r?\n", line)
    return False
