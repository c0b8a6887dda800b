"""The nearest inputs by bytes, fields and records."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, product

from workbench.mutate.change import Change, Span, counts_near, interleave, nearest_first, rearranged, resized, staggered
from workbench.mutate.discover import ORDERS, SEARCHED_BYTES, TAG
from workbench.mutate.layout import Field, Layout

RUN = re.compile(rb"(.{1,32}?)\1{2,}", re.DOTALL)
LONG_RUNS = 12
FOCUSED_BYTES = 16  # all values of more than these would use up any budget


def boundaries(width: int) -> tuple[int, ...]:
    top = 1 << 8 * width
    return 0, 1, top - 1, top // 2 - 1, top // 2, top - 2, 2, top // 4, top // 4 + 1


def cuts(data: bytes) -> Iterator[Change]:
    size = len(data)
    spread = (size * part // parts for parts in (2, 4, 8, 16, 32) for part in range(1, parts, 2))
    truncations = (Change("truncate", end, size) for end in interleave([range(size - 1, -1, -1), spread]))
    fills = (data[-1:], b"\0", b"a", b" ", b"\n", b"0", b'"', b"\xff")
    extensions = (Change("extend", size, size, fill * count) for count, fill in product((1, 2, 3, 4, 8, 16, 64), fills))
    return interleave([truncations, truncations, extensions])


def runs(data: bytes) -> Iterator[Change]:
    """Resize the longest repeats of a byte or of a short unit."""
    found = sorted(RUN.finditer(data, 0, 16 * SEARCHED_BYTES), key=lambda match: match.start() - match.end())
    yield from staggered(resized("run", data, match.span(), len(match[1])) for match in found[:LONG_RUNS])


def focused(data: bytes, focus: Sequence[int]) -> list[Iterator[Change]]:
    def every_value(at: int) -> Iterator[Change]:
        nearby = ((data[at] + sign * step) % 256 for step in range(1, 129) for sign in (-1, 1))
        coarse = (value for stride in (64, 16, 4) for value in range(0, 256, stride))
        return (Change("set byte", at, at + 1, bytes([value])) for value in interleave([nearby, coarse]))

    def around(at: int) -> Iterator[Field]:
        yield from (Field(start, *shape) for shape in product((2, 4), ORDERS) for start in (at, at - shape[0] + 1))
        yield from (Field(at + step, 1, "little") for step in (-1, 1, -2, 2, -3, 3, -4, 4))

    marks = focus[:FOCUSED_BYTES]
    fields = (field for field in interleave(map(around, marks)) if field.at >= 0 and field.end <= len(data))
    values = interleave(map(every_value, marks))
    return [values, values, staggered(_values(data, field) for field in fields)]


def each_byte(data: bytes, focus: Sequence[int]) -> Iterator[Change]:
    """One pass for each kind of change, so that the first already shows which bytes matter."""
    offsets = chain(range(min(len(data), SEARCHED_BYTES)), range(len(data))[SEARCHED_BYTES:][-SEARCHED_BYTES:])
    places = nearest_first(((at, at + 1) for at in offsets), focus) if focus else [(at, at + 1) for at in offsets]
    for keep, add in ((1, 1), (0, 0), (1, -1), (0, 0xFF), (1, 0x80), (0, 1), (0, 0x7F)):
        for at, end in places:
            yield Change("set byte", at, end, bytes([(keep * data[at] + add) % 256]))


def sweeps(data: bytes, layout: Layout, focus: Sequence[int]) -> list[Iterator[Change]]:
    bodies = [(seal.start, seal.end) for seal in layout.lengths if seal.end > seal.start]
    single = each_byte(data, focus)
    return [
        single,
        single,
        single,
        staggered(_values(data, field) for field in _likely_fields(data, focus)),
        staggered(_values(data, seal.field) for seal in layout.lengths),
        staggered(resized("record", data, body) for body in nearest_first(bodies, focus)),
        rearranged("record", data, nearest_first(records(data, layout), focus)),
    ]


def records(data: bytes, layout: Layout) -> list[Span]:
    """From one length field to the next like it, starting at its tag if it has one."""
    found: set[Span] = set()
    for shape in {seal.field[1:] for seal in layout.lengths}:
        starts = [seal.field.at for seal in layout.lengths if seal.field[1:] == shape]
        tagged = all(at >= 4 and TAG.match(data, at - 4) for at in starts)
        for lead in (4,) if tagged else (0, 1):
            found.update(pairwise([*(at - lead for at in starts if at >= lead), len(data)]))
    return sorted(found)


def _likely_fields(data: bytes, focus: Sequence[int]) -> Iterator[Field]:
    """Numbers are mostly small, so a field shows as a byte with zeros on one side. Then any aligned pair."""
    shapes: dict[Span, list[Field]] = {}
    for width, order in product((4, 2), ORDERS):
        for at in range(min(len(data) - width + 1, SEARCHED_BYTES)):
            field = Field(at, width, order)
            if 0 < field.read(data) < 1 << 4 * width and data[at if order == "little" else field.end - 1]:
                shapes.setdefault((at, field.end), []).append(field)
    for span in nearest_first(shapes, focus) if focus else sorted(shapes):
        yield from shapes[span]
    yield from (Field(at, 2, order) for at, order in islice(product(range(0, len(data) - 1, 2), ORDERS), 512))


def _values(data: bytes, field: Field) -> Iterator[Change]:
    for value in interleave([counts_near(field.read(data)), boundaries(field.width)]):
        yield Change("set field", field.at, field.end, field.encode(value))
