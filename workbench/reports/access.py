"""The bad access that AddressSanitizer describes, against the bounds of the nearest object."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from workbench.facts.failure import Access

OVERRUN_ODDS = 4  # an access counts as before an object only if it is this many times nearer to it

_SIZED = re.compile(r"\b(READ|WRITE) of size (\d{1,20}) at ")
_SIGNALLED = re.compile(r"caused by a (READ|WRITE) memory access")
_LOCATED = re.compile(
    r"is located (?P<distance>\d{1,20}) bytes (?P<side>to the left of|before|to the right of|after|inside(?: of)?) "
    r"(?:a )?(?:(?P<heap>\d{1,20})-byte region"
    r"|global variable '(?P<name>[^'\n]*)' .{0,4096}? of size (?P<size>\d{1,20}))"
)
_ON_STACK = re.compile(
    r"\[(\d{1,20}), (\d{1,20})\) '([^'\n]*)'[^<\n]{0,40}<== Memory access at offset (\d{1,20}) ",
)


class _Object(NamedTuple):
    name: str
    size: int
    offset: int  # of the access, from the object's start


def read_access(text: str) -> Access | None:
    access = _direction(text)
    objects = [*map(_on_stack, _ON_STACK.finditer(text)), *map(_located, _LOCATED.finditer(text))]
    if not objects:
        return access
    meant = _meant(objects)
    return replace(access or Access(), object_name=meant.name, object_size=meant.size, offset=meant.offset)


def _direction(text: str) -> Access | None:
    if sized := _SIZED.search(text):
        return Access(write=sized[1] == "WRITE", size=int(sized[2]))
    if signalled := _SIGNALLED.search(text):
        return Access(write=signalled[1] == "WRITE")
    return None


def _meant(objects: list[_Object]) -> _Object:
    """Between two variables both are named. Running off the end of one is far more common than the reverse."""
    overrun = min(objects, key=lambda one: one.offset < 0)
    past_its_end = overrun.offset - overrun.size
    for one in objects:
        if 0 < -one.offset * OVERRUN_ODDS < past_its_end:
            return one
    return overrun


def _on_stack(found: re.Match[str]) -> _Object:
    start, end, accessed = map(int, found.group(1, 2, 4))
    return _Object(found[3], end - start, accessed - start)


def _located(found: re.Match[str]) -> _Object:
    size = int(found["heap"] or found["size"])
    return _Object(found["name"] or "", size, offset_of(int(found["distance"]), found["side"], size))


def offset_of(distance: int, side: str, size: int) -> int:
    """From an object's start, for an access that a tool places at a distance from one of its sides."""
    if side in ("to the left of", "before"):
        return -distance
    if side.startswith("inside"):
        return distance
    return size + distance
