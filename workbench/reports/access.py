"""The bad access that AddressSanitizer describes, against the bounds of the nearest object."""

import re

from msgspec.structs import replace

from workbench.facts.failure import Access

_SIZED = re.compile(r"\b(READ|WRITE) of size (\d{1,20}) at ")
_SIGNALLED = re.compile(r"caused by a (READ|WRITE) memory access")
_LOCATED = re.compile(
    r"is located (?P<distance>\d{1,20}) bytes (?P<side>to the left of|before|to the right of|after|inside of) "
    r"(?:(?P<heap>\d{1,20})-byte region|global variable '(?P<name>[^'\n]*)' .{0,4096}? of size (?P<size>\d{1,20}))"
)
_ON_STACK = re.compile(
    r"\[(\d{1,20}), (\d{1,20})\) '([^'\n]*)'[^<\n]{0,40}<== Memory access at offset (\d{1,20}) ",
)


def read_access(text: str) -> Access | None:
    sized, signalled = _SIZED.search(text), _SIGNALLED.search(text)
    direction = sized or signalled
    access = Access(write=bool(direction and direction[1] == "WRITE"), size=int(sized[2]) if sized else 0)
    objects = [*map(_on_stack, _ON_STACK.finditer(text)), *map(_located, _LOCATED.finditer(text))]
    if not objects:
        return access if direction else None
    # Between two variables both are named. Running off the end of one is far more common than the reverse.
    name, size, offset = next((found for found in objects if found[2] >= 0), objects[0])
    if nearer := [found for found in objects if found[2] < 0 and -found[2] * 4 < offset - size]:
        name, size, offset = nearer[0]
    return replace(access, object_name=name, object_size=size, offset=offset)


def _on_stack(found: re.Match[str]) -> tuple[str, int, int]:
    return found[3], int(found[2]) - int(found[1]), int(found[4]) - int(found[1])


def _located(found: re.Match[str]) -> tuple[str, int, int]:
    size, distance = int(found["heap"] or found["size"]), int(found["distance"])
    offset = {"to the left of": -distance, "before": -distance, "inside of": distance}
    return found["name"] or "", size, offset.get(found["side"], size + distance)
