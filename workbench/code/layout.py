"""Pieces of a patch, in the indentation of the code around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code.edits import (
    USUAL_UNIT,
    Edit,
    Piece,
    encoded,
    extra_indentation,
    first_comment_on,
    indentation,
    starts_line,
    with_unit,
)
from workbench.code.modules import Module, Routine
from workbench.code.source import Source
from workbench.code.syntax import BLOCKS, SIMPLE, body_of, kind


@dataclass(frozen=True)
class Splice(Piece):
    """A piece that is already laid out, and replaces the bytes from `start` to `end`."""

    start: int
    end: int

    def edit(self) -> Edit:
        return self.start, self.end, encoded(self.text, self.function.source)


def spliced(routine: Routine, node: Node, start: int, end: int, code: str) -> Piece:
    return Splice(routine, node, "text", routine.source.dialect.localised(routine.source, code), start, end)


def replaced(routine: Routine, node: Node, code: str) -> Piece:
    return spliced(routine, node, node.start_byte, node.end_byte, code)


def rewritten(routine: Routine, statement: Node, code: str, last: Node | None = None) -> Piece:
    """Statements in place of one, or of all up to `last`. Raises ValueError where there is no room for several."""
    module = routine.source
    if _has_own_line(module, statement):
        code = _laid_out(routine, code, indentation(module, statement.start_byte))
        return spliced(routine, statement, statement.start_byte, (last or statement).end_byte, code)
    if module.dialect.name == "python" or statement.type not in SIMPLE or last:
        raise ValueError("the statement shares its line")
    flat = re.sub(r"\s*\n\s*", " ", code)
    if kind(statement.parent) not in BLOCKS:
        flat = f"{{ {flat} }}"
    return replaced(routine, statement, flat)


def before(routine: Routine, statement: Node, code: str) -> Piece:
    """Statements in front of one. Raises ValueError where there is no room for them."""
    if not _has_own_line(routine.source, statement):
        return rewritten(routine, statement, f"{code}\n{neutral(routine, statement)}")
    return _above(routine, statement, code, "\n")


def declared(routine: Routine, code: str) -> Piece:
    """A constant or a function, above the routine: in its class in Java, and else at the top level."""
    dialect = routine.source.dialect
    node = routine.node
    while node.parent and node.parent.type not in dialect.declaring_bodies:
        node = node.parent
    if node.parent is None:  # the routine is the top level itself
        node = routine.statements[0]
    return _above(routine, node, code, dialect.declaration_gap)


def _above(routine: Routine, node: Node, code: str, gap: str) -> Piece:
    at = first_comment_on(routine.source, node).start_byte
    margin = indentation(routine.source, node.start_byte)
    return spliced(routine, node, at, at, _laid_out(routine, code, margin) + gap + margin)


def completed(pieces: Sequence[Piece], imports: Sequence[str] = ()) -> Iterator[Piece]:
    """With the helpers and imports that their code needs. `imports` are for the first piece's file."""
    by_file: dict[Source, list[Piece]] = {}
    for piece in pieces:
        by_file.setdefault(piece.function.source, []).append(piece)
    for own in by_file.values():
        routine = own[0].function
        assert isinstance(routine, Routine)
        own += _helpers(routine, _code_of(own))
        yield from _imports(routine, {*routine.source.dialect.needed(_code_of(own)), *imports})
        yield from own
        imports = ()


def _code_of(pieces: list[Piece]) -> str:
    return "\n".join(piece.text for piece in pieces)


def _helpers(routine: Routine, code: str) -> Iterator[Piece]:
    """Those that the code calls and the file lacks."""
    for name, definition in routine.source.dialect.helpers.items():
        call = f"{name}("
        if call in code and call.encode() not in routine.source.data:
            yield declared(routine, definition)


def _imports(routine: Routine, names: set[str]) -> Iterator[Piece]:
    module = routine.source
    for name in sorted(names):
        if missing := module.dialect.importing(module, name):
            at, line = missing
            yield spliced(routine, module.root, at, at, line)


def neutral(routine: Routine, statement: Node) -> str:
    """An existing statement, without its margin."""
    margin = indentation(routine.source, statement.start_byte)
    return "\n".join(line.removeprefix(margin) for line in re.split(r"\r?\n", routine.source.spelled(statement)))


def _laid_out(routine: Routine, code: str, margin: str) -> str:
    """The first line gets no margin, since it starts where a statement did."""
    first, *rest = with_unit(code, _unit(routine)).split("\n")
    return "\n".join([first, *(margin + line if line.strip() else "" for line in rest)])


def _unit(routine: Routine) -> str:
    """The indentation of one level: that of the routine's body, or else of another's in the file."""
    for one in (routine, *routine.source.routines):
        inside = body_of(one.body)
        if inside and (unit := extra_indentation(one.source, one.node, inside[0])):
            return unit
    return USUAL_UNIT


def _has_own_line(module: Module, statement: Node) -> bool:
    return starts_line(module, statement) and kind(statement.parent) in BLOCKS
