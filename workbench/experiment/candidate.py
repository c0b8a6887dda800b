"""A patch that a shape proposes, before any run has tried it, and the order in which such patches are tried."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import combinations

from workbench.code.edits import Edit, Piece, applied, include
from workbench.code.source import Source
from workbench.facts.repair import RepairSpec

HEADERS = {"INT_M": "limits.h", "LONG_M": "limits.h"}  # by a word in the code that needs it


class Rank(IntEnum):
    """What speaks for a candidate before it is run. Higher is better."""

    EVIDENT = 4  # the code or the language itself shows this to be the mistake
    FOUNDED = 3  # it enforces a well-founded RepairSpec, or is the usual mend close to the trigger
    LIKELY = 2  # it has such a reason, but a weaker one, or is not the usual form
    PLAUSIBLE = 1  # it is a kind of edit that mends such failures, and no more is known
    UNFOUNDED = 0  # only surviving the runs would speak for it, so it is not proposed

    def lowered(self, steps: int = 1) -> "Rank":
        return Rank(max(self - steps, Rank.UNFOUNDED))


# The score of a RepairSpec that is only a sentence. That of PLAUSIBLE is far-fetched.
SCORES = {Rank.EVIDENT: 1.0, Rank.FOUNDED: 0.8, Rank.LIKELY: 0.6, Rank.PLAUSIBLE: 0.25, Rank.UNFOUNDED: 0.0}


@dataclass(frozen=True, eq=False)
class Candidate:
    pieces: tuple[Piece, ...]
    shape: str
    summary: str
    own_rank: Rank  # whatever skills say: they change the order, and add no trust
    spec: RepairSpec
    written: tuple[Piece, ...] = ()  # a neater form of the same change, which cannot be switched at run time
    moved: int = 0  # 1 if a skill favours it, and -1 if one speaks against it
    spec_place: int = 0  # of its RepairSpec in the list, from 1; 0 if it was made from the code
    turn: int = 0  # among everything that the shapes yielded; `in_order` sets it

    @property
    def rank(self) -> Rank:
        """Its own rank, as skills have moved it."""
        return Rank(min(max(self.own_rank + self.moved, Rank.PLAUSIBLE), Rank.EVIDENT))

    @property
    def order(self) -> tuple[int, int, int]:
        """A key that sorts the likeliest candidate first."""
        return -self.rank, self.spec_place, self.turn

    @property
    def switchable(self) -> bool:
        return all(piece.how != "text" for piece in self.pieces)

    @property
    def in_scope(self) -> bool:
        """Whether every local variable that it names is declared where it names it."""
        return not any(_hidden(piece) for piece in self.pieces if piece.how in ("before", "expression"))

    @property
    def overlaps(self) -> bool:
        """Whether two of its pieces change the same text, so that it cannot be written out."""
        return any(_overlap(first, second) for first, second in combinations(self.written or self.pieces, 2))

    def sources(self) -> dict[str, bytes]:
        """The new text of each file that it changes."""
        by_source: dict[Source, list[Piece]] = {}
        for piece in self.written or self.pieces:
            by_source.setdefault(piece.function.source, []).append(piece)
        return {source.file: _changed(source, pieces) for source, pieces in by_source.items()}


def in_order(proposed: Iterable[Candidate]) -> list[Candidate]:
    """Those that have a reason and can be written out, likeliest first, and each change once."""
    numbered = [replace(one, turn=turn) for turn, one in enumerate(proposed) if one.own_rank > Rank.UNFOUNDED]
    distinct: dict[object, Candidate] = {}
    for candidate in sorted(numbered, key=lambda one: one.order):
        change = tuple((piece.node.id, piece.how, piece.text) for piece in candidate.pieces)
        distinct.setdefault(change, candidate)
    return [one for one in distinct.values() if one.in_scope and not one.overlaps]


def _changed(source: Source, pieces: list[Piece]) -> bytes:
    code = "\n".join(piece.text for piece in pieces)
    needed = {header for word, header in HEADERS.items() if word in code and word.encode() not in source.data}
    edits: list[Edit] = [piece.edit() for piece in pieces]
    for header in sorted(needed):
        edits += include(source, header)
    return applied(source.data, edits)


def _overlap(first: Piece, second: Piece) -> bool:
    if first.function.source is not second.function.source:
        return False
    (_, end), (start, _) = sorted([first.edit()[:2], second.edit()[:2]])
    return start < end


def _hidden(piece: Piece) -> bool:
    """A loop's own variable can be named in its condition, but not before it."""
    if piece.node.type == "for_statement" and piece.function.hides(piece.node.children[0], piece.text):
        return True
    return piece.function.hides(piece.node, piece.text)
