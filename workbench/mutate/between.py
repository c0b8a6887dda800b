"""Shrink the difference between a failing input and a passing one, from both ends."""

import re
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal

Side = Literal["fails", "passes", "other"]
Column = tuple[bytes, bytes]  # what the failing input has at one place, and what the passing one has

ALIGNED_UNITS = 2000  # alignment takes quadratic time, so longer differences are compared by position
_WORD = re.compile(rb"\w+|\W")
_BYTE = re.compile(rb"(?s).")


def closest(
    failing: bytes, passing: bytes, side_of: Callable[[bytes], Side], tries: int, *, by_words: bool = False
) -> tuple[bytes, bytes]:
    """A failing and a passing input between the two. The failing one moves only where the passing one cannot."""
    unit = _WORD if by_words else _BYTE
    columns = _columns(unit.findall(failing), unit.findall(passing))
    kept: set[int] = set()  # the differences that the failing end has taken over from the passing one
    apart = [at for at, (ours, theirs) in enumerate(columns) if ours != theirs]
    parts = 2
    while len(apart) > 1 and tries > 0:
        shares = _shares(apart, parts)[:tries]
        tries -= len(shares)
        sides = [side_of(_mixed(columns, kept | set(share))) for share in shares]
        if "passes" in sides:
            apart = shares[sides.index("passes")]
        elif "fails" in sides:
            kept.update(shares[sides.index("fails")])
            apart = [at for at in apart if at not in kept]
        elif parts >= len(apart):
            break
        parts = 2 * parts if set(sides) == {"other"} else 2
    return _mixed(columns, kept), _mixed(columns, kept | set(apart))


def _shares(items: list[int], parts: int) -> list[list[int]]:
    size = -(-len(items) // parts)
    return [items[at : at + size] for at in range(0, len(items), size)]


def _mixed(columns: Sequence[Column], taken: Collection[int]) -> bytes:
    """The failing input, with the passing one's units in the columns that are `taken`."""
    return b"".join(column[at in taken] for at, column in enumerate(columns))


def _columns(ours: list[bytes], theirs: list[bytes]) -> list[Column]:
    head = _alike(ours, theirs)
    tail = _alike(ours[head:][::-1], theirs[head:][::-1])
    first = b"".join(ours[:head])
    last = b"".join(ours[len(ours) - tail :])
    return [(first, first), *_aligned(ours[head : len(ours) - tail], theirs[head : len(theirs) - tail]), (last, last)]


def _alike(ours: list[bytes], theirs: list[bytes]) -> int:
    """How many units both start with."""
    differing = (at for at, (one, other) in enumerate(zip(ours, theirs, strict=False)) if one != other)
    return next(differing, min(len(ours), len(theirs)))


def _aligned(ours: list[bytes], theirs: list[bytes]) -> list[Column]:
    if len(ours) == len(theirs) or max(len(ours), len(theirs)) > ALIGNED_UNITS:
        return list(zip_longest(ours, theirs, fillvalue=b""))
    columns: list[Column] = []
    for _, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes():
        columns += zip_longest(ours[start:end], theirs[first:last], fillvalue=b"")
    return columns
