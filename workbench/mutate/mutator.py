"""Random mutations, and the sweep of an input's nearest neighbours."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from workbench.mutate import binary, text
from workbench.mutate.change import STEPS, USUAL_SIZES, Change, Span, interleave, staggered
from workbench.mutate.discover import ORDERS, discover
from workbench.mutate.layout import Field, Layout
from workbench.mutate.likeness import is_text
from workbench.mutate.operands import spellings, substitutions
from workbench.mutate.ways import Way

KEPT_HINTS = 4096  # tokens, or spellings of comparisons
DISCOVERIES = 4
KEPT_LAYOUTS = 1 << 14
GROWTH_BYTES = 1 << 16  # past four times the seed; slow runs cost more than huge inputs find
GROUP_BYTES = 400  # how far a random mutation looks for a group


class Mutator:
    def __init__(self, seed_input: bytes, rng: random.Random) -> None:
        self._rng = rng
        self._is_text = is_text(seed_input)
        self._largest = 4 * len(seed_input) + GROWTH_BYTES
        self._sealed = discover(seed_input) != Layout()
        self._layouts: dict[int, Layout] = {}  # by the hash of an input
        self._by_size = {len(seed_input): discover(seed_input)}
        self._tokens: list[bytes] = []
        self._swaps: list[tuple[bytes, bytes]] = []
        self._donors = [seed_input]
        common = [self._set_byte, self._delete, self._repeat, self._insert, self._splice, self._hint, self._compare]
        if self._is_text:
            special = [self._token, self._token, self._number, self._group, self._line, self._stretch]
        else:
            special = [self._set_byte, self._set_field, self._set_field, self._set_field, self._record]
        self._ways: list[Callable[[bytes], Change | None]] = [*common, *special, *special, self._truncate]

    def add_tokens(self, tokens: Iterable[bytes]) -> None:
        self._tokens = list(dict.fromkeys([*self._tokens, *filter(None, tokens)]))[:KEPT_HINTS]

    def add_comparisons(self, operands: Iterable[tuple[bytes, bytes]]) -> None:
        """Integers are little-endian bytes of their width. The newest are kept, and tried first."""
        swaps = [(old, new) for pair in dict.fromkeys(operands) for old, new in spellings(*pair) if old != new]
        self._swaps = list(dict.fromkeys([*swaps, *self._swaps]))[:KEPT_HINTS]

    def add_donors(self, donors: Iterable[bytes]) -> None:
        self._donors += filter(None, donors)

    def mutate(self, data: bytes) -> tuple[str, bytes]:
        """One random change: the name of the transformation, and an input that differs from `data`."""
        layout = self._layout(data)
        while True:
            if change := (self._rng.choice(self._ways) if data else self._insert)(data):
                result, moved = layout.apply(data, change, trusting=self._below(4) > 0)
                if result != data and len(result) <= max(self._largest, len(data)):
                    self._remember(result, moved)
                    return change.name, result

    def sweep(self, data: bytes, focus: Sequence[int] = ()) -> Iterator[tuple[str, bytes]]:
        """Distinct neighbours of `data` in a fixed order, the most telling first. `focus`: offsets known to matter."""
        focus = [at for at in focus if 0 <= at < len(data)]
        sources = [binary.cuts(data), binary.runs(data), *binary.focused(data, focus)]
        if self._is_text:
            sources += [*text.sweeps(data, focus), interleave([binary.each_byte(data, focus), self._keywords(data)])]
        else:
            sources += binary.sweeps(data, self._layout(data), focus)
        rarest = sorted((swap for swap in self._swaps if swap[0] in data), key=lambda swap: data.count(swap[0]))
        sources.append(staggered(substitutions(data, old, new) for old, new in rarest))
        yield from self._applied(data, interleave(sources))

    def ways_round(self, data: bytes, *ways: Way) -> Iterator[tuple[str, bytes]]:
        """The distinct inputs that some of the functions in `ways.py` make of a failing one, from each in turn."""
        yield from self._applied(data, interleave(way(data) for way in ways))

    def _applied(self, data: bytes, changes: Iterable[Change]) -> Iterator[tuple[str, bytes]]:
        layout, seen = self._layout(data), {hash(data)}
        for change in changes:
            for result, moved in layout.versions(data, change):
                if hash(result) not in seen and len(result) <= self._largest:
                    seen.add(hash(result))
                    self._remember(result, moved)
                    yield change.name, result

    def _keywords(self, data: bytes) -> Iterator[Change]:
        """Where the input holds one constant of the source, the others are likely to be understood too."""
        known = set(self._tokens)
        places = (name.span() for name in text.NAME.finditer(data) if name[0] in known)
        words = [token for token in self._tokens if text.NAME.fullmatch(token)]

        def replacements(span: Span) -> Iterator[Change]:
            return (Change("use constant", *span, word) for word in words)

        return staggered(map(replacements, places))

    def _layout(self, data: bytes) -> Layout:
        if not self._sealed:
            return Layout()
        if hash(data) not in self._layouts:
            self._remember(data, self._guessed(data))
        layout = self._layouts[hash(data)] = self._layouts.pop(hash(data))  # parents in use are forgotten last
        return layout

    def _guessed(self, data: bytes) -> Layout:
        """Discovery costs as much as a hundred runs, so few strangers get it. One of a known size is laid out alike."""
        if len(data) not in self._by_size:
            self._by_size[len(data)] = discover(data) if len(self._by_size) < DISCOVERIES else Layout()
        return self._by_size[len(data)]

    def _remember(self, data: bytes, layout: Layout) -> None:
        if self._sealed:
            if len(self._layouts) >= KEPT_LAYOUTS:
                self._layouts = dict(islice(self._layouts.items(), KEPT_LAYOUTS // 2, None))
            self._layouts.setdefault(hash(data), layout)

    def _below(self, limit: int) -> int:
        return int(self._rng.random() * limit)  # a third of the cost of randrange

    def _span(self, data: bytes) -> Span:
        start = self._below(len(data))
        return start, min(start + 1 + self._below(1 << self._below(8)), len(data))

    def _token_span(self, data: bytes) -> Span:
        at = self._below(len(data))
        return next((m.span() for m in text.TOKEN.finditer(data, max(at - 12, 0)) if m.end() > at), (0, 0))

    def _piece(self, data: bytes) -> Span:
        return self._token_span(data) if self._is_text else self._span(data)

    def _set_byte(self, data: bytes) -> Change:
        at = self._below(len(data))
        value = self._below(256) if self._below(2) else data[at] ^ 1 << self._below(8)
        return Change("set byte", at, at + 1, bytes([value]))

    def _set_field(self, data: bytes) -> Change | None:
        at = self._below(len(data) if self._below(2) else min(len(data), 128))  # headers hold most fields
        field = Field(at, self._rng.choice((1, 1, 2, 2, 4, 4, 8)), ORDERS[self._below(2)])
        near = field.read(data) + self._rng.choice(STEPS)
        value = near if self._below(2) else self._rng.choice(binary.boundaries(field.width) + USUAL_SIZES[:12])
        return Change("set field", at, field.end, field.encode(value)) if field.end <= len(data) else None

    def _delete(self, data: bytes) -> Change:
        return Change("delete bytes", *self._span(data))

    def _truncate(self, data: bytes) -> Change:
        return Change("truncate", self._below(len(data)), len(data))

    def _repeat(self, data: bytes) -> Change:
        return self._repeated("bytes", data, self._span(data))

    def _repeated(self, name: str, data: bytes, span: Span) -> Change:
        times = 1 + self._below(1 << self._below(7))
        return Change(f"repeat {name}", span[0], span[0], data[span[0] : span[1]] * times)

    def _rearrange(self, name: str, data: bytes, span: Span) -> Change:
        if not (way := self._below(3)):
            return Change(f"delete {name}", *span)
        if way == 1:
            return self._repeated(name, data, span)
        at = self._piece(data)[0]
        return Change(f"copy {name}", at, at, data[span[0] : span[1]])

    def _insert(self, data: bytes) -> Change:
        at = self._below(len(data) + 1)
        return Change("insert bytes", at, at, self._rng.randbytes(1) * (1 + self._below(1 << self._below(6))))

    def _splice(self, data: bytes) -> Change | None:
        if not (donor := self._rng.choice(self._donors)):
            return None
        (start, end), (left, right) = self._piece(data), self._span(donor)
        if not self._is_text and self._below(2):
            return Change("splice", start, end, donor[start:end])  # the same field of another file
        return Change("splice", start, end, donor[left:right])

    def _hint(self, data: bytes) -> Change | None:
        if not self._tokens:
            return None
        token, (start, end) = self._rng.choice(self._tokens), self._piece(data)
        end = end if self._is_text else min(start + len(token), len(data))
        return Change("use constant", start, end if self._below(2) else start, token)

    def _compare(self, data: bytes) -> Change | None:
        for _ in range(8 if self._swaps else 0):
            old, new = self._rng.choice(self._swaps)
            if (at := data.find(old, self._below(len(data)))) >= 0 or (at := data.find(old)) >= 0:
                return Change("match comparison", at, at + len(old), new)
        return None

    def _record(self, data: bytes) -> Change | None:
        if not (lengths := self._layout(data).lengths):
            return None
        field, _, end, *_ = self._rng.choice(lengths)
        step = self._rng.choice(STEPS)
        if self._below(2):
            return Change("set field", field.at, field.end, field.encode(field.read(data) + step))
        if step < 0:
            return Change("shrink record", max(end + step, min(field.end, end)), end)
        return Change("grow record", end, end, data[end - 1 : end] * (step << self._below(5)))

    def _token(self, data: bytes) -> Change:
        if self._below(2):
            return self._rearrange("token", data, self._token_span(data))
        start, end = self._token_span(data)
        return Change("replace token", *self._token_span(data), data[start:end])

    def _stretch(self, data: bytes) -> Change:
        start, end = self._token_span(data)
        size = max(end - start + self._rng.choice(STEPS), 1) if self._below(4) else self._rng.choice(USUAL_SIZES)
        return Change("resize token", start, end, data[start:end][:size].ljust(size, data[end - 1 : end]))

    def _number(self, data: bytes) -> Change | None:
        at = self._below(len(data))
        if not (number := text.NUMBER.search(data, at, at + GROUP_BYTES)):
            return None
        old = int(number[0], 16 if b"x" in number[0].lower() else 10)
        new = old + self._rng.choice(STEPS) if self._below(2) else self._rng.choice(text.NUMBERS)
        return Change("set number", *number.span(), b"%d" % new)

    def _line(self, data: bytes) -> Change:
        at = self._below(len(data))
        return self._rearrange("line", data, (data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) + 1 or len(data)))

    def _group(self, data: bytes) -> Change | None:
        at = self._below(len(data))
        if not (found := list(islice(text.groups(data, at, at + GROUP_BYTES), 1 + self._below(4)))):
            return None
        (start, end), (left, right) = found[-1]
        if self._below(3):
            return self._rearrange("group", data, (start, end))
        depth = self._rng.choice((0, 2, 3, 16, 200))
        return Change("nest group", start, end, data[start:left] * depth + data[left:right] + data[right:end] * depth)
