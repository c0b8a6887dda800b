"""Apply hunks to one file's bytes, although pasting may have changed their white space and their line ends."""

from collections.abc import Callable

from workbench.diffs.make import split_lines
from workbench.diffs.parse import ADDED, KEPT, Hunk
from workbench.errors import BadInput

QUOTED_LINES = 12  # of a hunk that does not apply
_NOT_COMPARED = b" \t\r\n" + bytes(range(128, 256))  # what pasting changes: white space and encodings


class AlreadyApplied(BadInput):
    """The tree has the patch's changes."""


def patched(path: str, data: bytes, hunks: list[Hunk]) -> bytes:
    """The contents after the hunks. `path` is only for messages."""
    lines = split_lines(data)
    result: list[bytes] = []
    position = 0
    drift = 0  # how far from its stated place the last hunk was found
    for hunk in hunks:
        start = _locate(lines, hunk.before, hunk.start + drift, position)
        if start is None:
            raise _mismatch(path, lines, hunk)
        end = start + len(hunk.before)
        result += lines[position:start]
        result += _replacement(hunk, lines[start:end])
        position = end
        drift = start - hunk.start
    return _joined(result + lines[position:])


def _joined(lines: list[bytes]) -> bytes:
    """Only the last line may lack its end."""
    ended = [line.removesuffix(b"\n") + b"\n" for line in lines[:-1]]
    return b"".join(ended + lines[-1:])


def _locate(lines: list[bytes], wanted: list[bytes], expected: int, earliest: int) -> int | None:
    """Where the lines are: at the stated place if they fit there, else at the nearest."""
    there = lines[expected : expected + len(wanted)]
    if earliest <= expected <= len(lines) and list(map(_loose, there)) == list(map(_loose, wanted)):
        return expected
    if not wanted:
        return None
    places = _places(lines, wanted, earliest, bytes.rstrip) or _places(lines, wanted, earliest, _loose)
    return min(places, key=lambda at: abs(at - expected), default=None)


def _places(lines: list[bytes], wanted: list[bytes], earliest: int, key: Callable[[bytes], bytes]) -> list[int]:
    """Each index from `earliest` on where the lines match, compared by their keys."""
    have = list(map(key, lines))
    want = list(map(key, wanted))
    return [at for at in range(earliest, len(have)) if have[at] == want[0] and have[at : at + len(want)] == want]


def _loose(line: bytes) -> bytes:
    return line.translate(None, _NOT_COMPARED)


def _replacement(hunk: Hunk, found: list[bytes]) -> list[bytes]:
    """Context keeps the file's own bytes. New lines take the file's line end if the patch has lost it."""
    lost_end = _lost_end(found, hunk.before)
    originals = iter(found)
    lines = []
    for mark, line in hunk.lines:
        if mark == ADDED:
            lines.append(_ending_in(line, lost_end))
            continue
        original = next(originals)
        if mark == KEPT:
            lines.append(original)
    return lines


def _lost_end(found: list[bytes], expected: list[bytes]) -> bytes:
    """The file's line end, if the patch has another."""
    ends = [_end(have) for have, want in zip(found, expected, strict=True) if _end(have) != _end(want)]
    return max(ends, default=b"")


def _ending_in(line: bytes, end: bytes) -> bytes:
    if end and _end(line):
        return line.rstrip(b"\r\n") + end
    return line


def _end(line: bytes) -> bytes:
    if not line.endswith(b"\n"):
        return b""
    return line.removeprefix(line.rstrip(b"\r\n"))


def _mismatch(path: str, lines: list[bytes], hunk: Hunk) -> BadInput:
    if hunk.after and _locate(lines, hunk.after, hunk.start, 0) is not None:
        return AlreadyApplied(f"The patch is already applied to {path}.", "Give --src a tree from before it.")
    return BadInput(
        f"The patch does not apply: {path} does not have the lines that it expects near line {hunk.start + 1}.",
        "Make the patch against this tree, or give --src the tree that it was made for.",
        b"".join(hunk.before[:QUOTED_LINES]).decode(errors="replace"),
    )
