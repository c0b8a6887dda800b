"""Vary an input that has a syntax, piece by piece, so that every variant still parses."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from workbench.mutate import Mutator
from workbench.mutate.change import STEPS, USUAL_SIZES, Change, interleave
from workbench.mutate.minimise import BATCH, StillFails
from workbench.mutate.ways import Way

TEXT_VARIANTS = 400  # of one text, in a sweep
EDGE_NUMBERS = (0, 1, -1, 2, 2**31 - 1, 2**31, -(2**31), 2**63)
PLAIN_TEXTS = (b"", b"a", b"1", b" ")
NEAR_STEPS = 4  # tried before the edges


class Piece(NamedTuple):
    kind: Literal["number", "text", "value", "removable"]
    start: int
    end: int


class Pieces(ABC):
    """The syntax of one form of input."""

    values: Sequence[bytes] = ()  # what may stand for any value

    @abstractmethod
    def of(self, data: bytes) -> list[Piece]: ...

    @abstractmethod
    def is_sound(self, data: bytes) -> bool: ...

    @abstractmethod
    def text_in(self, spelled: bytes) -> bytes:
        """What a piece of text says, without its quotes."""

    @abstractmethod
    def respelled(self, spelled: bytes, text: bytes) -> bytes:
        """That piece, saying this instead."""


class PieceMutator:
    def __init__(self, pieces: Pieces, rng: random.Random) -> None:
        self._pieces = pieces
        self._rng = rng
        self._tokens: list[bytes] = []

    def add_tokens(self, tokens: Iterable[bytes]) -> None:
        self._tokens += tokens

    def add_comparisons(self, operands: Iterable[tuple[bytes, bytes]]) -> None:
        """What the program compares are values, and not this input's bytes."""

    def add_donors(self, donors: Iterable[bytes]) -> None:
        """A piece of another script would not fit into this one."""

    def mutate(self, data: bytes) -> tuple[str, bytes]:
        """The input as it is, if the change that was drawn does not parse."""
        pieces = self._pieces.of(data)
        if not pieces:
            return "", data
        piece = self._rng.choice(pieces)
        if piece.kind == "text":
            _, text = self._text_mutator(data, piece).mutate(self._text(data, piece))
            changes = [self._retexted(data, piece, text)]
        else:
            changes = [self._rng.choice(list(self._changes(data, piece)))]
        return next(self._sound(data, changes), ("", data))

    def sweep(self, data: bytes, focus: Sequence[int] = ()) -> Iterator[tuple[str, bytes]]:
        return self._sound(data, interleave(self._changes(data, piece) for piece in self._pieces.of(data)))

    def ways_round(self, data: bytes, *ways: Way) -> Iterator[tuple[str, bytes]]:
        """Within each text."""

        def of_text(piece: Piece) -> Iterator[Change]:
            for _, text in self._text_mutator(data, piece).ways_round(self._text(data, piece), *ways):
                yield self._retexted(data, piece, text)

        texts = (piece for piece in self._pieces.of(data) if piece.kind == "text")
        return self._sound(data, interleave(map(of_text, texts)))

    def _changes(self, data: bytes, piece: Piece) -> Iterator[Change]:
        start, end = piece.start, piece.end
        if piece.kind == "number":
            for number in _numbers_near(int(data[start:end])):
                yield Change("set number", start, end, b"%d" % number)
        elif piece.kind == "text":
            swept = islice(self._text_mutator(data, piece).sweep(self._text(data, piece)), TEXT_VARIANTS)
            for text in interleave([(text for _, text in swept), PLAIN_TEXTS]):
                yield self._retexted(data, piece, text)
        elif piece.kind == "value":
            yield from (Change("set value", start, end, value) for value in self._pieces.values)
        else:
            yield Change("drop piece", start, end)
            yield Change("repeat piece", start, start, data[start:end])

    def _text(self, data: bytes, piece: Piece) -> bytes:
        return self._pieces.text_in(data[piece.start : piece.end])

    def _retexted(self, data: bytes, piece: Piece, text: bytes) -> Change:
        return Change("set text", piece.start, piece.end, self._pieces.respelled(data[piece.start : piece.end], text))

    def _text_mutator(self, data: bytes, piece: Piece) -> Mutator:
        mutator = Mutator(self._text(data, piece) or b"a", self._rng)
        mutator.add_tokens(self._tokens)
        return mutator

    def _sound(self, data: bytes, changes: Iterable[Change]) -> Iterator[tuple[str, bytes]]:
        for change in changes:
            changed = change.applied_to(data)
            if changed != data and _is_printable(change.text) and self._pieces.is_sound(changed):
                yield change.name, changed


def without_needless(pieces: Pieces, data: bytes, still_fails: StillFails, max_runs: int) -> bytes:
    """Drop the pieces that the failure does not need, the largest first."""
    tried: set[bytes] = set()
    while len(tried) < max_runs:
        removals = (Change("", one.start, one.end) for one in pieces.of(data) if one.kind == "removable")
        smaller = sorted({change.applied_to(data) for change in removals} - tried, key=lambda one: (len(one), one))
        batch = list(islice(filter(pieces.is_sound, smaller), BATCH))
        if not batch:
            break
        tried.update(batch)
        data = next((one for one, fails in zip(batch, still_fails(batch), strict=True) if fails), data)
    return data


def _numbers_near(number: int) -> list[int]:
    stepped = [number + step for step in STEPS]
    numbers = [*stepped[:NEAR_STEPS], number // 2, number * 2, *EDGE_NUMBERS, *USUAL_SIZES, *stepped[NEAR_STEPS:]]
    return [one for one in dict.fromkeys(numbers) if one != number]


def _is_printable(text: bytes) -> bool:
    """Interpreters and shells refuse a source with a zero byte, or one that is not UTF-8."""
    return b"\0" not in text and text.decode(errors="replace").encode() == text
