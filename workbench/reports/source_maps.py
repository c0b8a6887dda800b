"""From a place in a compiled or bundled script to its place in the source, by the map that lies beside it."""

import posixpath
import string
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from workbench.facts.failure import Frame

_DIGITS = {digit: value for value, digit in enumerate(string.ascii_uppercase + string.ascii_lowercase + "0123456789+/")}
_MORE = 32  # the bit of a digit which says that another follows


class _Map(msgspec.Struct, rename="camel"):
    sources: list[str]
    mappings: str
    source_root: str = ""


def in_source(frame: Frame, folder: str, data: bytes) -> Frame:
    """The frame as the map in this folder places it, or unchanged if the map is damaged or has no such place."""
    try:
        table = msgspec.json.decode(data, type=_Map)
        *_, (source, line, column) = _places_up_to(table.mappings, frame)
        file = posixpath.join(folder, table.source_root, table.sources[source])
    except (msgspec.DecodeError, ValueError, LookupError):
        return frame
    return replace(frame, file=posixpath.normpath(file), line=line + 1, column=column + 1)


def _places_up_to(mappings: str, frame: Frame) -> Iterator[list[int]]:
    """The source, line and column of each segment of the frame's line, up to its column. Each number is a step."""
    place = [0, 0, 0]
    for number, segments in enumerate(mappings.split(";")[: frame.line], 1):
        column = 1
        for segment in filter(None, segments.split(",")):
            step, *steps = _numbers(segment)
            column += step
            if not steps:
                continue
            place = [value + change for value, change in zip(place, steps[:3], strict=True)]
            if number == frame.line and column <= frame.column:
                yield place


def _numbers(segment: str) -> Iterator[int]:
    """Each has five bits in a digit, the lowest first, and its sign in the lowest bit."""
    value = 0
    shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit % _MORE) << shift
        shift += 5
        if digit < _MORE:
            yield -(value >> 1) if value & 1 else value >> 1
            value = 0
            shift = 0
