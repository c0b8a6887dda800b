"""Compile many candidate patches into one program; a run switches on the ones that it wants."""

from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum, auto

from workbench.code.edits import Edit, Piece, in_block
from workbench.code.source import Source
from workbench.code.syntax import line_of, lines_of
from workbench.languages.c.probes import limits_header
from workbench.languages.c.splice import before, insertion, marked


class _Rank(IntEnum):
    """The order of the insertions at one offset."""

    CLOSING = auto()
    AFTER = auto()
    BEFORE = auto()
    INSTEAD = auto()
    OPENING = auto()


def marks(candidates: Mapping[int, Sequence[Piece]]) -> dict[Source, dict[int, int]]:
    """A replaced statement's line comes first: the switches in front of it are skipped along with it."""
    found: dict[Source, dict[int, int]] = {}
    for number, own in candidates.items():
        for piece in sorted(own, key=lambda one: one.how == "statement"):
            found.setdefault(piece.function.source, {})[number] = line_of(piece.node)
    return found


def render(candidates: Mapping[int, Sequence[Piece]], source: Source, dropped: Collection[int]) -> list[Edit]:
    pieces = [
        (number, piece)
        for number, own in candidates.items()
        for piece in own
        if number not in dropped and piece.function.source is source
    ]
    ranked = [pair for number, piece in pieces for pair in _edits(number, piece)]
    ranked.sort(key=lambda pair: (pair[1][0], pair[0]))
    return [*limits_header(source, [piece.text for _, piece in pieces]), *(edit for _, edit in ranked)]


def _edits(number: int, piece: Piece) -> Sequence[tuple[tuple[int, int], Edit]]:
    """Each with its rank among the insertions at one offset: what closes comes first, then the outermost."""
    node = piece.node
    switch = f"__wb_switch[{number}]"
    start, end = node.byte_range
    size = end - start
    switched = marked(number, f"if ({switch}) {{ {piece.text} }}")
    if piece.how == "expression":
        opening = insertion(start, line_of(node), marked(number, f"({switch} ? ({piece.text}) : ("))
        return [((_Rank.OPENING, -size), opening), ((_Rank.CLOSING, size), (end, end, b"))"))]
    if piece.how == "before":
        return [((_Rank.BEFORE, 0), before(node, switched))]
    if piece.how == "after" and in_block(node):
        return [((_Rank.AFTER, size), insertion(end, lines_of(node)[-1], switched))]
    if piece.how == "after":
        switched = marked(number, f"if ({switch}) {{ {piece.function.source.spelled(node)} {piece.text} }}")
    return [((_Rank.INSTEAD, 0), insertion(start, line_of(node), f"{switched} else"))]
