"""The nearest inputs by bytes, fields and records."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise, product

from workbench.mutate.change import Change, Span, counts_near, interleave, nearest_first, rearranged, resized, staggered
from workbench.mutate.layout import ORDERS, Field, Layout
from workbench.mutate.lengths import SEARCHED_BYTES, TAG, TAG_BYTES

RUN = re.compile(rb"(.{1,32}?)\1{2,}", re.DOTALL)
LONG_RUNS = 12
FOCUSED_BYTES = 16  # all values of more than these would use up any budget
RUN_BYTES = 16 * SEARCHED_BYTES  # that are searched for repeats
ALIGNED_PAIRS = 512  # that are tried as fields although they do not look like any

_FILLS = (b"\0", b"a", b" ", b"\n", b"0", b'"', b"\xff")
_FILL_COUNTS = (1, 2, 3, 4, 8, 16, 64)
_SMALL_STEPS = tuple(interleave([range(-1, -129, -1), range(1, 129)]))
_COARSE_VALUES = (*range(0, 256, 64), *range(0, 256, 16), *range(0, 256, 4))
_BYTE_CHANGES: tuple[Callable[[int], int], ...] = (
    lambda byte: byte + 1,
    lambda _: 0,
    lambda byte: byte - 1,
    lambda _: 0xFF,
    lambda byte: byte ^ 0x80,
    lambda _: 1,
    lambda _: 0x7F,
)


def boundaries(width: int) -> tuple[int, ...]:
    """The values at which arithmetic on a field of so many bytes goes wrong."""
    top = 1 << 8 * width
    return 0, 1, top - 1, top // 2 - 1, top // 2, top - 2, 2, top // 4, top // 4 + 1


def cuts(data: bytes) -> Iterator[Change]:
    """Shorten the input, byte by byte and in leaps, and half as often lengthen it."""
    size = len(data)
    leaps = (size * part // parts for parts in (2, 4, 8, 16, 32) for part in range(1, parts, 2))
    truncations = (Change("truncate", end, size) for end in interleave([reversed(range(size)), leaps]))
    tails = product(_FILL_COUNTS, (data[-1:], *_FILLS))
    extensions = (Change("extend", size, size, fill * count) for count, fill in tails)
    return interleave([truncations, truncations, extensions])


def runs(data: bytes) -> Iterator[Change]:
    """Resize the longest repeats of a byte or of a short unit."""
    longest = sorted(RUN.finditer(data, 0, RUN_BYTES), key=lambda match: len(match[0]), reverse=True)
    yield from staggered(resized("run", data, match.span(), len(match[1])) for match in longest[:LONG_RUNS])


def focused(data: bytes, focus: Sequence[int]) -> list[Iterator[Change]]:
    """Every value of the bytes that matter, and half as often those of the fields around them."""
    marks = focus[:FOCUSED_BYTES]
    values = interleave(_every_value(data, at) for at in marks)
    fields = (field for field in interleave(map(_fields_around, marks)) if 0 <= field.at < field.end <= len(data))
    return [values, values, _set_fields(data, fields)]


def _set_byte(at: int, value: int) -> Change:
    return Change("set byte", at, at + 1, bytes([value % 256]))


def _every_value(data: bytes, at: int) -> Iterator[Change]:
    nearby = (data[at] + step for step in _SMALL_STEPS)
    return map(partial(_set_byte, at), interleave([nearby, _COARSE_VALUES]))


def _fields_around(at: int) -> Iterator[Field]:
    """The wider fields that start or end with a byte, and then its neighbours."""
    for width, order in product((2, 4), ORDERS):
        yield Field(at, width, order)
        yield Field(at - width + 1, width, order)
    for step in _SMALL_STEPS[:8]:
        yield Field(at + step, 1, "little")


def each_byte(data: bytes, focus: Sequence[int]) -> Iterator[Change]:
    """One pass for each kind of change, so that the first already shows which bytes matter."""
    offsets = range(len(data))
    both_ends = chain(offsets[:SEARCHED_BYTES], offsets[SEARCHED_BYTES:][-SEARCHED_BYTES:])
    places = _in_order(((at, at + 1) for at in both_ends), focus)
    for changed, (at, _) in product(_BYTE_CHANGES, places):
        yield _set_byte(at, changed(data[at]))


def _in_order(spans: Iterable[Span], focus: Sequence[int]) -> list[Span]:
    """Nearest to the focus first, or else from the start, where the headers are."""
    return nearest_first(spans, focus) if focus else sorted(spans)


def sweeps(data: bytes, layout: Layout, focus: Sequence[int]) -> list[Iterator[Change]]:
    """The sources of a sweep. One that is listed several times gets as many turns."""
    bodies = [(seal.start, seal.end) for seal in layout.lengths if seal.end > seal.start]
    single = each_byte(data, focus)
    return [
        single,
        single,
        single,
        _set_fields(data, _likely_fields(data, focus)),
        _set_fields(data, (seal.field for seal in layout.lengths)),
        staggered(resized("record", data, body) for body in nearest_first(bodies, focus)),
        rearranged("record", data, nearest_first(records(data, layout), focus)),
    ]


def records(data: bytes, layout: Layout) -> list[Span]:
    """From one length field to the next like it, starting at its tag if it has one."""
    alike = defaultdict(list)
    for seal in layout.lengths:
        alike[seal.field.width, seal.field.order].append(seal.field.at)
    found: set[Span] = set()
    for offsets in alike.values():
        for lead in _leads(data, offsets):
            starts = [at - lead for at in offsets if at >= lead]
            found.update(pairwise([*starts, len(data)]))
    return sorted(found)


def _leads(data: bytes, offsets: list[int]) -> tuple[int, ...]:
    """How far before these length fields their records may start: at a tag, at a byte for the type, or not at all."""
    if all(at >= TAG_BYTES and TAG.match(data, at - TAG_BYTES) for at in offsets):
        return (TAG_BYTES,)
    return (0, 1)


def _likely_fields(data: bytes, focus: Sequence[int]) -> Iterator[Field]:
    """Those that look like numbers, and then any aligned pair."""
    by_span = defaultdict(list)
    for width, order in product((4, 2), ORDERS):
        for at in range(min(len(data) - width + 1, SEARCHED_BYTES)):
            field = Field(at, width, order)
            if _looks_like_number(data, field):
                by_span[at, field.end].append(field)
    for span in _in_order(by_span, focus):
        yield from by_span[span]
    for at, order in islice(product(range(0, len(data) - 1, 2), ORDERS), ALIGNED_PAIRS):
        yield Field(at, 2, order)


def _looks_like_number(data: bytes, field: Field) -> bool:
    """Numbers are mostly small, so a field shows as a byte with zeros on one side."""
    value = field.read(data)
    return value % 256 != 0 and value < 1 << 4 * field.width


def _set_fields(data: bytes, fields: Iterable[Field]) -> Iterator[Change]:
    return staggered(map(partial(_other_values, data), fields))


def _other_values(data: bytes, field: Field) -> Iterator[Change]:
    for value in interleave([counts_near(field.read(data)), boundaries(field.width)]):
        yield Change("set field", field.at, field.end, field.encode(value))
