"""Delete what a failure does not need, by the format's own units before single bytes."""

from collections.abc import Callable, Iterator, Sequence

from workbench.mutate import binary, text
from workbench.mutate.change import Change, Span
from workbench.mutate.discover import discover
from workbench.mutate.layout import Layout
from workbench.mutate.likeness import is_text

BATCH = 8  # keeps a few cores busy; more would be wasted on deletions that the first success outdates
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


class _Search:
    def __init__(self, data: bytes, still_fails: StillFails, max_runs: int) -> None:
        self.data, self.runs_left = data, max_runs
        self._layout = discover(data)
        self._still_fails = still_fails
        self._known: dict[int, bool] = {}

    def passes(self) -> Iterator[list[Span]]:
        """Each is made from the input as the one before left it."""
        if is_text(self.data):
            yield from self._blocks(lambda: text.spans(text.LINE, self.data), coarsest=2, finest=32)
            yield self._largest_first([span for group in text.groups(self.data) for span in group])
            yield from self._blocks(lambda: text.spans(text.LINE, self.data), coarsest=32)
            yield text.spans(text.ITEM, self.data)[::-1]
            yield from self._blocks(lambda: text.spans(text.TOKEN, self.data), coarsest=4)
        else:
            yield [(len(self.data) - (len(self.data) >> shift), len(self.data)) for shift in range(1, 9)]
            yield self._largest_first(binary.records(self.data, self._layout))
        size = 1 << len(self.data).bit_length()
        while size := size // 2:
            ends = range(len(self.data), 0, -size)[: self.runs_left]
            yield [(max(end - size, 0), end) for end in ends]

    def delete(self, spans: list[Span]) -> None:
        waiting = [span for span in spans[: 4 * self.runs_left] if span[0] < span[1]]
        while waiting and self.runs_left > 0:
            batch, waiting = waiting[:BATCH], waiting[BATCH:]
            trials = [(span, *way) for span in batch for way in self._layout.versions(self.data, Change("", *span))]
            verdicts = self._fail([data for _, data, _ in trials])
            if good := [trial for trial, fails in zip(trials, verdicts, strict=True) if fails]:
                waiting = [*dict.fromkeys(span for span, _, _ in good), *waiting]  # those not taken are tried again
                for change in self._take(good):
                    waiting = _moved(waiting, change)

    def _take(self, good: list[tuple[Span, bytes, Layout]]) -> list[Change]:
        """Make all the deletions that worked alone, if they work together, or else the first."""
        data, layout, changes = self.data, self._layout, []
        rest = [span for span, _, _ in good]
        while rest:
            changes.append(Change("", *rest[0]))
            data, layout = layout.apply(data, changes[-1])
            rest = _moved(rest[1:], changes[-1])
        if not self._fail([data])[0]:
            _, data, layout = good[0]
            changes = changes[:1]
        self.data, self._layout = data, layout
        return changes

    def _fail(self, inputs: list[bytes]) -> list[bool]:
        new = [data for data in dict.fromkeys(inputs) if hash(data) not in self._known][: self.runs_left]
        if new:
            self.runs_left -= len(new)
            self._known.update(zip(map(hash, new), self._still_fails(new), strict=True))
        return [self._known.get(hash(data), False) for data in inputs]

    def _blocks(self, units: Callable[[], list[Span]], coarsest: int, finest: int = 1 << 30) -> Iterator[list[Span]]:
        """The units in ever more blocks, from the end."""
        count = coarsest
        while count <= finest and (spans := units()):
            size = -(-len(spans) // count)
            yield [(spans[max(end - size, 0)][0], spans[end - 1][1]) for end in range(len(spans), 0, -size)]
            if size == 1:
                return
            count *= 2

    @staticmethod
    def _largest_first(spans: list[Span]) -> list[Span]:
        return sorted(spans, key=lambda span: span[0] - span[1])


def _moved(spans: list[Span], deletion: Change) -> list[Span]:
    moved = ((deletion.moves(start), deletion.moves(end)) for start, end in spans)
    return [(start, end) for start, end in moved if start < end]
