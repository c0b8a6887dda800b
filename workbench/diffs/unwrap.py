"""Undo what mail, Markdown, terminals and editors do to a patch, and hold it to its limit."""

import codecs
import re

from workbench.diffs.make import split_lines
from workbench.errors import BadInput
from workbench.text import text_of

PATCH_BYTES = 4 << 20  # a fix that anyone can review is a thousandth of this
REMAKE = "Make it again with `git diff` or `diff -u`."

_QUOTING = re.compile(rb"^([ \t>]*+)(?:--- |diff --git )", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_COLOURED_LINE = re.compile(b"^" + _COLOUR.pattern, re.MULTILINE)  # elsewhere, it may be the source's own


def unwrapped(data: bytes) -> list[bytes]:
    """The lines without a byte order mark, colours, or the quoting that the first header has. Each has its end."""
    if len(data) > PATCH_BYTES:
        raise BadInput(f"The patch is larger than {PATCH_BYTES >> 20} MiB.", "Leave out all but the fix.")
    data = _unmarked(data)
    if not data.strip():
        raise BadInput("The patch is empty.", REMAKE)
    if b"\r+++ " in data and b"\n+++ " not in data:
        raise BadInput("The patch's lines end in a lone CR.", "Save it with LF or CRLF.")
    if _COLOURED_LINE.search(data):
        data = _COLOUR.sub(b"", data)
    lines = split_lines(data.removesuffix(b"\n") + b"\n")
    if quoting := _QUOTING.search(data):
        return [_unquoted(line, quoting[1]) for line in lines]
    return lines


def _unmarked(data: bytes) -> bytes:
    """UTF-16 becomes UTF-8. Any other patch keeps its bytes, since they are those of the sources."""
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.removeprefix(codecs.BOM_UTF8)
    try:
        return text_of(data).encode()
    except UnicodeError as error:
        raise BadInput("The patch is marked as UTF-16, but is cut short or damaged.", REMAKE) from error


def _unquoted(line: bytes, quoting: bytes) -> bytes:
    if line.startswith(quoting):
        return line.removeprefix(quoting)
    return line.removeprefix(quoting.rstrip())  # an empty line has lost the space after its `>`
