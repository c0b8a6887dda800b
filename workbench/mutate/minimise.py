"""Delete what a failure does not need, by the format's own units before single bytes."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from workbench.mutate import binary, text
from workbench.mutate.change import Change, Span
from workbench.mutate.discover import discover
from workbench.mutate.layout import Layout
from workbench.mutate.likeness import is_text

BATCH = 8  # keeps a few cores busy; more would be wasted on deletions that the first success outdates
COARSE_BLOCKS = 32  # of lines, before groups are tried
SPANS_A_RUN = 4  # some need no run, since what they leave is known
StillFails = Callable[[Sequence[bytes]], list[bool]]


def minimise(data: bytes, still_fails: StillFails, max_runs: int) -> bytes:
    """The smallest failing input found in `max_runs`. It is `data`, or one for which `still_fails` said yes."""
    search = _Search(data, still_fails, max_runs)
    size = len(data) + 1
    while search.runs_left > 0 and len(search.data) < size:
        size = len(search.data)
        for spans in search.passes():
            search.delete(spans)
            if search.runs_left <= 0:
                break
    return search.data


class _Deletion(NamedTuple):
    span: Span
    data: bytes  # what is left
    layout: Layout


class _Search:
    def __init__(self, data: bytes, still_fails: StillFails, max_runs: int) -> None:
        self.data = data
        self.runs_left = max_runs
        self._layout = discover(data)
        self._still_fails = still_fails
        self._known: dict[int, bool] = {}

    def passes(self) -> Iterator[list[Span]]:
        """Each is made from the input as the one before left it."""
        yield from self._text_passes() if is_text(self.data) else self._binary_passes()
        for bits in reversed(range(len(self.data).bit_length())):
            size = 1 << bits
            ends = range(len(self.data), 0, -size)[: self.runs_left]
            yield [(max(end - size, 0), end) for end in ends]

    def _text_passes(self) -> Iterator[list[Span]]:
        yield from self._blocks(text.LINE, fewest=2, most=COARSE_BLOCKS)
        yield _largest_first(chain.from_iterable(text.groups(self.data)))
        yield from self._blocks(text.LINE, fewest=COARSE_BLOCKS)
        yield text.spans(text.ITEM, self.data)[::-1]
        yield from self._blocks(text.TOKEN, fewest=4)

    def _binary_passes(self) -> Iterator[list[Span]]:
        size = len(self.data)
        yield [(size - (size >> shift), size) for shift in range(1, 9)]  # the last half, quarter, and so on
        yield _largest_first(binary.records(self.data, self._layout))

    def delete(self, spans: list[Span]) -> None:
        """Delete as many of the spans as the failure can do without."""
        waiting = _not_empty(spans[: SPANS_A_RUN * self.runs_left])
        while waiting and self.runs_left > 0:
            good = self._harmless(waiting[:BATCH])
            waiting = [*dict.fromkeys(one.span for one in good), *waiting[BATCH:]]  # those not taken are tried again
            for change in self._take(good):
                waiting = _moved(waiting, change)

    def _harmless(self, spans: list[Span]) -> list[_Deletion]:
        """The deletions after each of which, alone, the input still fails."""
        deletions = [
            _Deletion(span, *version)
            for span in spans
            for version in self._layout.versions(self.data, Change("", *span))
        ]
        return list(compress(deletions, self._fail([one.data for one in deletions])))

    def _take(self, good: list[_Deletion]) -> list[Change]:
        """Make all the deletions that worked alone, if they work together, or else the first."""
        if not good:
            return []
        changes = []
        rest = [one.span for one in good]
        while rest:
            change = Change("", *rest[0])
            changes.append(change)
            self.data, self._layout = self._layout.apply(self.data, change)
            rest = _moved(rest[1:], change)
        if self._fail([self.data]) == [True]:
            return changes
        self.data = good[0].data
        self._layout = good[0].layout
        return changes[:1]

    def _fail(self, inputs: list[bytes]) -> list[bool]:
        """Whether each still fails. None is run twice, and one that there is no run left for does not."""
        new = [data for data in dict.fromkeys(inputs) if hash(data) not in self._known][: self.runs_left]
        if new:
            self.runs_left -= len(new)
            self._known.update(zip(map(hash, new), self._still_fails(new), strict=True))
        return [self._known.get(hash(data), False) for data in inputs]

    def _blocks(self, unit: re.Pattern[bytes], fewest: int, most: float = math.inf) -> Iterator[list[Span]]:
        """The units in ever more blocks, from the end."""
        count = fewest
        while count <= most and (spans := text.spans(unit, self.data)):
            size = math.ceil(len(spans) / count)
            yield [(spans[max(end - size, 0)][0], spans[end - 1][1]) for end in range(len(spans), 0, -size)]
            if size == 1:
                return
            count *= 2


def _largest_first(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: span[0] - span[1])


def _not_empty(spans: Iterable[Span]) -> list[Span]:
    return [(start, end) for start, end in spans if start < end]


def _moved(spans: list[Span], deletion: Change) -> list[Span]:
    """What is left of the spans after a deletion."""
    return _not_empty((deletion.moves(start), deletion.moves(end)) for start, end in spans)
