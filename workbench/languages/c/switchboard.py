"""Compile many candidate patches into one program; a run switches on the ones that it wants."""

from collections.abc import Collection, Mapping, Sequence

from workbench.code.edits import Edit, Piece, in_block
from workbench.code.source import Source
from workbench.code.syntax import line_of
from workbench.languages.c.probes import limits_header
from workbench.languages.c.splice import before, insertion, marked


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
    node, switch = piece.node, f"__wb_switch[{number}]"
    start, end, size = node.start_byte, node.end_byte, node.end_byte - node.start_byte
    first_line, last_line = line_of(node), node.end_point[0] + 1
    switched = marked(number, f"if ({switch}) {{ {piece.text} }}")
    if piece.how == "expression":
        opening = insertion(start, first_line, marked(number, f"({switch} ? ({piece.text}) : ("))
        return [((4, -size), opening), ((0, size), (end, end, b"))"))]
    if piece.how == "before":
        return [((2, 0), before(node, switched))]
    if piece.how == "after" and in_block(node):
        return [((1, size), insertion(end, last_line, switched))]
    if piece.how == "after":
        switched = marked(number, f"if ({switch}) {{ {piece.function.source.spelled(node)} {piece.text} }}")
    return [((3, 0), insertion(start, first_line, f"{switched} else"))]
