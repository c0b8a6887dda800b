"""Write a diff that `git apply` takes, keeping every byte."""

import difflib
import hashlib
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from operator import eq
from typing import NamedTuple

CONTEXT = 3


class Change(NamedTuple):
    """The lines from `old_start` to `old_end` become those from `new_start` to `new_end`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def split_lines(data: bytes) -> list[bytes]:
    """As git and compilers count them: a lone carriage return ends no line."""
    return io.BytesIO(data).readlines()


def make_diff(changes: Mapping[str, tuple[bytes | None, bytes | None]]) -> bytes:
    """From each path's old and new contents; None is a file that does not exist."""
    return b"".join(_file_diff(path, old, new) for path, (old, new) in sorted(changes.items()) if old != new)


def changed_lines(old: bytes, new: bytes) -> tuple[set[int], set[int]]:
    """Line numbers in each. A pure insertion or deletion counts the line after it, or the last."""
    before = split_lines(old)
    after = split_lines(new)
    in_old: set[int] = set()
    in_new: set[int] = set()
    for change in _changes(before, after):
        in_old.update(_numbers(change.old_start, change.old_end, len(before)))
        in_new.update(_numbers(change.new_start, change.new_end, len(after)))
    return in_old, in_new


def written_lines(old: bytes, new: bytes) -> set[int]:
    """The lines of `new` that are neither blank, kept, nor only moved or indented. A copy of a line is written."""
    before = split_lines(old)
    after = split_lines(new)
    removed: Counter[bytes] = Counter()
    added: list[int] = []
    for change in _changes(before, after):
        removed.update(map(bytes.strip, before[change.old_start : change.old_end]))
        added += range(change.new_start, change.new_end)
    written = set()
    for index in added:
        line = after[index].strip()
        if removed[line]:
            removed[line] -= 1
        elif line:
            written.add(index + 1)
    return written


def changes_of(old: bytes, new: bytes) -> list[Change]:
    return _changes(split_lines(old), split_lines(new))


def line_after(old: bytes, new: bytes, line: int) -> int:
    """Where a line is once the file has changed. One that was rewritten is where its change begins."""
    moved = line
    for change in changes_of(old, new):
        if line > change.old_end:
            moved = line - change.old_end + change.new_end
        elif line > change.old_start:
            moved = change.new_start + 1
    return moved


def blob_id(data: bytes | None) -> bytes:
    """Git's name for these contents, shortened. In a diff it records which file the diff was made from."""
    if data is None:
        return b"0" * 12
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()[:12].encode()


def _numbers(start: int, end: int, total: int) -> Iterable[int]:
    if end > start:
        return range(start + 1, end + 1)
    return [min(start + 1, total)] if total else []


def _changes(old: list[bytes], new: list[bytes]) -> list[Change]:
    # difflib is slow on a long file, and a patch leaves nearly all of it alone.
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        Change(head + old_start, head + old_end, head + new_start, head + new_end)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    ]


def _common(one: list[bytes], other: list[bytes]) -> int:
    """How many lines the two start with."""
    return sum(takewhile(bool, map(eq, one, other)))


def _file_diff(path: str, old: bytes | None, new: bytes | None) -> bytes:
    lines = _header(path, old, new)
    before = split_lines(old or b"")
    after = split_lines(new or b"")
    for group in _groups(_changes(before, after)):
        lines += _hunk(group, before, after)
    return b"".join(lines)


def _header(path: str, old: bytes | None, new: bytes | None) -> list[bytes]:
    old_name = _quoted(f"a/{path}")
    new_name = _quoted(f"b/{path}")
    lines = [b"diff --git %s %s\n" % (old_name, new_name)]
    if " " in path:  # a tab shows where such a name ends
        old_name += b"\t"
        new_name += b"\t"
    if old is None:
        lines.append(b"new file mode 100644\n")
        old_name = b"/dev/null"
    if new is None:
        lines.append(b"deleted file mode 100644\n")
        new_name = b"/dev/null"
    lines.append(b"index %s..%s\n" % (blob_id(old), blob_id(new)))
    if old or new:
        lines.append(b"--- %s\n+++ %s\n" % (old_name, new_name))
    return lines


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%s"' % escaped


def _groups(changes: list[Change]) -> list[list[Change]]:
    """Changes whose context would touch share a hunk."""
    groups: list[list[Change]] = []
    for change in changes:
        if groups and change.old_start - groups[-1][-1].old_end <= 2 * CONTEXT:
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _hunk(group: list[Change], old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    first = group[0]
    last = group[-1]
    lead = min(CONTEXT, first.old_start)
    trail = min(CONTEXT, len(old) - last.old_end)
    yield b"@@ -%s +%s @@\n" % (
        _span(first.old_start - lead, last.old_end + trail),
        _span(first.new_start - lead, last.new_end + trail),
    )
    position = first.old_start - lead
    for change in group:
        yield from _marked(b" ", old[position : change.old_start])
        yield from _marked(b"-", old[change.old_start : change.old_end])
        yield from _marked(b"+", new[change.new_start : change.new_end])
        position = change.old_end
    yield from _marked(b" ", old[position : position + trail])


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"


def _span(start: int, end: int) -> bytes:
    """A hunk's first line and its length. An empty one names the line before it."""
    first = start + 1 if end > start else start
    return b"%d,%d" % (first, end - start)
