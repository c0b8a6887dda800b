"""Random mutations, and the sweep of an input's nearest neighbours."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap

from workbench.mutate import binary, text
from workbench.mutate.chance import RandomChanges
from workbench.mutate.change import Change, Span, interleave, staggered
from workbench.mutate.discover import discover
from workbench.mutate.layout import Layout
from workbench.mutate.likeness import is_text
from workbench.mutate.operands import spellings, substitutions
from workbench.mutate.ways import Way

KEPT_HINTS = 4096  # tokens, or spellings of comparisons
DISCOVERIES = 4
KEPT_LAYOUTS = 1 << 14
GROWTH_BYTES = 1 << 16  # past four times the seed; slow runs cost more than huge inputs find


class Mutator:
    """Makes inputs in the format of a seed, and keeps their lengths and checksums true."""

    def __init__(self, seed_input: bytes, rng: random.Random) -> None:
        self._is_text = is_text(seed_input)
        self._largest = 4 * len(seed_input) + GROWTH_BYTES
        self._layouts = _Layouts(seed_input)
        self._random = RandomChanges(rng, self._layouts.of, is_text=self._is_text)
        self._random.donors.append(seed_input)

    def add_tokens(self, tokens: Iterable[bytes]) -> None:
        """Words that the program may look for."""
        self._random.tokens = list(dict.fromkeys([*self._random.tokens, *filter(None, tokens)]))[:KEPT_HINTS]

    def add_comparisons(self, operands: Iterable[tuple[bytes, bytes]]) -> None:
        """Integers are little-endian bytes of their width. The newest are kept, and tried first."""
        spelled = chain.from_iterable(starmap(spellings, dict.fromkeys(operands)))
        swaps = [(old, new) for old, new in spelled if old != new]
        self._random.swaps = list(dict.fromkeys([*swaps, *self._random.swaps]))[:KEPT_HINTS]

    def add_donors(self, donors: Iterable[bytes]) -> None:
        """Other inputs, to take pieces from."""
        self._random.donors += filter(None, donors)

    def mutate(self, data: bytes) -> tuple[str, bytes]:
        """One random change: the name of the transformation, and an input that differs from `data`."""
        layout = self._layouts.of(data)
        while True:
            change = self._random.change(data)
            result, moved = layout.apply(data, change, trusting=self._random.usually())
            if result != data and len(result) <= max(self._largest, len(data)):
                self._layouts.remember(result, moved)
                return change.name, result

    def sweep(self, data: bytes, focus: Sequence[int] = ()) -> Iterator[tuple[str, bytes]]:
        """Distinct neighbours of `data` in a fixed order, the most telling first. `focus`: offsets known to matter."""
        focus = [at for at in focus if 0 <= at < len(data)]
        sources = [binary.cuts(data), binary.runs(data), *binary.focused(data, focus)]
        if self._is_text:
            sources += [*text.sweeps(data, focus), interleave([binary.each_byte(data, focus), self._keywords(data)])]
        else:
            sources += binary.sweeps(data, self._layouts.of(data), focus)
        rarest = sorted((swap for swap in self._random.swaps if swap[0] in data), key=lambda swap: data.count(swap[0]))
        sources.append(staggered(substitutions(data, old, new) for old, new in rarest))
        yield from self._applied(data, interleave(sources))

    def ways_round(self, data: bytes, *ways: Way) -> Iterator[tuple[str, bytes]]:
        """The distinct inputs that some of the functions in `ways.py` make of a failing one, from each in turn."""
        yield from self._applied(data, interleave(way(data) for way in ways))

    def _applied(self, data: bytes, changes: Iterable[Change]) -> Iterator[tuple[str, bytes]]:
        layout = self._layouts.of(data)
        seen = {hash(data)}
        for change in changes:
            for result, moved in layout.versions(data, change):
                if hash(result) not in seen and len(result) <= self._largest:
                    seen.add(hash(result))
                    self._layouts.remember(result, moved)
                    yield change.name, result

    def _keywords(self, data: bytes) -> Iterator[Change]:
        """Where the input holds one constant of the source, the others are likely to be understood too."""
        known = set(self._random.tokens)
        places = (name.span() for name in text.NAME.finditer(data) if name[0] in known)
        words = [token for token in self._random.tokens if text.NAME.fullmatch(token)]

        def replacements(span: Span) -> Iterator[Change]:
            return (Change("use constant", *span, word) for word in words)

        return staggered(map(replacements, places))


class _Layouts:
    """The layouts of the inputs in use. That of a changed input follows from its parent's, without a search."""

    def __init__(self, seed_input: bytes) -> None:
        self._is_sealed = discover(seed_input) != Layout()
        self._by_hash: dict[int, Layout] = {}
        self._by_size = {len(seed_input): discover(seed_input)}

    def of(self, data: bytes) -> Layout:
        if not self._is_sealed:
            return Layout()
        if hash(data) not in self._by_hash:
            self.remember(data, self._guessed(data))
        layout = self._by_hash.pop(hash(data))
        self._by_hash[hash(data)] = layout  # parents in use are forgotten last
        return layout

    def remember(self, data: bytes, layout: Layout) -> None:
        if not self._is_sealed:
            return
        if len(self._by_hash) >= KEPT_LAYOUTS:
            self._by_hash = dict(islice(self._by_hash.items(), KEPT_LAYOUTS // 2, None))
        self._by_hash.setdefault(hash(data), layout)

    def _guessed(self, data: bytes) -> Layout:
        """Discovery costs as much as a hundred runs, so few strangers get it. One of a known size is laid out alike."""
        if len(data) not in self._by_size:
            self._by_size[len(data)] = discover(data) if len(self._by_size) < DISCOVERIES else Layout()
        return self._by_size[len(data)]
