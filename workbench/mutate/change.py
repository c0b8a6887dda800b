"""One change to an input, and what the sweeps of every format share."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Span = tuple[int, int]
STEPS = tuple(sign * step for step in range(1, 17) for sign in (-1, 1))
USUAL_SIZES = tuple(size + step for size in (32, 64, 128, 256, 512, 1024, 4096) for step in (0, -1, 1))  # of buffers
STAGGERED_SOURCES = 16  # the newest, that take part in one turn


class Change(NamedTuple):
    """Replace the bytes from `start` to `end`."""

    name: str
    start: int
    end: int
    text: bytes = b""

    def applied_to(self, data: bytes) -> bytes:
        return data[: self.start] + self.text + data[self.end :]

    def moves(self, offset: int) -> int:
        """Where the boundary at `offset` ends up. What is inserted at a boundary comes before it."""
        if offset >= self.end:
            return offset + len(self.text) - (self.end - self.start)
        return min(offset, self.start + len(self.text))


def interleave(sources: Iterable[Iterable[T]]) -> Iterator[T]:
    """One from each in turn, so that stopping early starves none."""
    waiting = deque(map(iter, sources))
    while waiting:
        source = waiting.popleft()
        for item in source:
            yield item
            waiting.append(source)
            break


def staggered(sources: Iterable[Iterable[T]]) -> Iterator[T]:
    """Like `interleave`, but each turn admits only one more source, so that the first ones get further."""
    active: list[Iterator[T]] = []
    for newcomer in sources:
        active.append(iter(newcomer))
        for source in reversed(active[-STAGGERED_SOURCES:]):
            yield from islice(source, 1)
    yield from interleave(active)


def nearest_first(spans: Iterable[Span], focus: Sequence[int]) -> list[Span]:
    """With no focus, from both ends inwards: headers and the bytes read last decide most failures."""
    spans = sorted(spans)
    if not focus:
        return list(interleave([spans, reversed(spans)]))[: len(spans)]
    marks = sorted(focus)

    def gap(span: Span) -> tuple[int, int]:
        """The distance to the nearest mark, and then the span's length."""
        start, end = span
        at = bisect_left(marks, start)
        neighbours = marks[max(at - 1, 0) : at + 1]
        return min(max(start - mark, mark + 1 - end, 0) for mark in neighbours), end - start

    return sorted(spans, key=gap)


def counts_near(count: int) -> Iterator[int]:
    """Other sizes for something of size `count`: single steps, mixed with the leaps that find a distant boundary."""
    leaps = (count // 2, count * 2, count * 3 // 4, count // 4, count * 7 // 8, 1, 0, count * 4, *USUAL_SIZES)
    return (other for other in interleave([(count + step for step in STEPS), leaps]) if 0 <= other != count)


def resized(name: str, data: bytes, span: Span, unit: int = 1) -> Iterator[Change]:
    """Shorten a span at its end, or lengthen it with its last unit."""
    start, end = span
    count = (end - start) // unit
    last = data[end - unit : end]
    for other in counts_near(count):
        if other < count:
            yield Change(f"shrink {name}", end - (count - other) * unit, end)
        else:
            yield Change(f"grow {name}", end, end, last * (other - count))


def rearranged(name: str, data: bytes, spans: Sequence[Span]) -> Iterator[Change]:
    """Delete each span, repeat it, and swap it with the next that does not overlap it."""
    in_order = sorted(spans)

    def swaps() -> Iterator[Change]:
        for start, end in spans:
            if (at := bisect_left(in_order, (end, end))) < len(in_order):
                after, stop = in_order[at]
                yield Change(f"swap {name}s", start, stop, data[after:stop] + data[end:after] + data[start:end])

    deletions = (Change(f"delete {name}", start, end) for start, end in spans)
    repeats = (Change(f"repeat {name}", start, start, data[start:end]) for start, end in spans)
    return interleave([deletions, deletions, repeats, swaps()])
