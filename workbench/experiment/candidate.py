"""A patch that a shape proposes, before any run has tried it."""

from dataclasses import dataclass

from workbench.code.edits import Edit, Piece, applied, include
from workbench.code.source import Source
from workbench.facts.repair import RepairSpec

HEADERS = {"INT_M": "limits.h", "LONG_M": "limits.h"}


@dataclass(frozen=True, eq=False)
class Candidate:
    pieces: tuple[Piece, ...]
    shape: str
    summary: str
    prior: float  # that it is the maintainer's fix, if it survives the runs
    spec: RepairSpec
    written: tuple[Piece, ...] = ()  # a neater form of the same change, which cannot be switched at run time
    favour: float = 1  # the factor by which skills have changed `prior`

    @property
    def switchable(self) -> bool:
        return all(piece.how != "text" for piece in self.pieces)

    @property
    def in_scope(self) -> bool:
        fresh = (piece for piece in self.pieces if piece.how in ("before", "expression"))
        return not any(_hidden(piece) for piece in fresh)

    def sources(self) -> dict[str, bytes]:
        """Raises ValueError if its pieces overlap."""
        edits: dict[Source, list[Edit]] = {}
        for piece in self.written or self.pieces:
            source = piece.function.source
            own = edits.setdefault(source, [])
            needed = (
                header for word, header in HEADERS.items() if word in piece.text and word.encode() not in source.data
            )
            own += [
                piece.edit(),
                *(edit for header in set(needed) for edit in include(source, header) if edit not in own),
            ]
        return {source.file: applied(source.data, own) for source, own in edits.items()}


def _hidden(piece: Piece) -> bool:
    """A loop's own variable can be named in its condition, but not before it."""
    loop_variable = piece.node.type == "for_statement" and piece.function.hides(piece.node.children[0], piece.text)
    return loop_variable or piece.function.hides(piece.node, piece.text)
