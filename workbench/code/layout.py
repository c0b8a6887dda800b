"""Pieces of a patch, in the indentation of the code around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code.edits import Edit, Piece, encoded, indentation
from workbench.code.modules import Module, Routine
from workbench.code.syntax import BLOCKS, SIMPLE, body_of, line_of

_BODIES = ("module", "program", "source_file")


@dataclass(frozen=True)
class Splice(Piece):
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
    return replaced(
        routine, statement, flat if statement.parent and statement.parent.type in BLOCKS else f"{{ {flat} }}"
    )


def before(routine: Routine, statement: Node, code: str) -> Piece:
    module = routine.source
    if not _has_own_line(module, statement):
        return rewritten(routine, statement, f"{code}\n{neutral(routine, statement)}")
    at, margin = _above_comments(module, statement), indentation(module, statement.start_byte)
    return spliced(routine, statement, at, at, f"{_laid_out(routine, code, margin)}\n{margin}")


def declared(routine: Routine, code: str) -> Piece:
    """A constant or a function, above the routine: in its class in Java, and else at the top level."""
    module, node = routine.source, routine.node
    holders = ("class_body", "enum_body_declarations") if module.dialect.name == "java" else _BODIES
    while node.parent and node.parent.type not in holders:
        node = node.parent
    node = node if node.parent else routine.statements[0]
    at, margin = _above_comments(module, node), indentation(module, node.start_byte)
    gap = "\n" * (3 if module.dialect.name == "python" else 2)
    return spliced(routine, node, at, at, _laid_out(routine, code, margin) + gap + margin)


def completed(pieces: Sequence[Piece], imports: Sequence[str] = ()) -> Iterator[Piece]:
    """With the helpers and imports that their code needs. `imports` are for the first piece's file."""
    by_module: dict[Module, list[Piece]] = {}
    for piece in pieces:
        assert isinstance(piece.function, Routine)
        by_module.setdefault(piece.function.source, []).append(piece)
    for module, own in by_module.items():
        routine, dialect, code = own[0].function, module.dialect, "\n".join(piece.text for piece in own)
        assert isinstance(routine, Routine)
        missing = (name for name in dialect.helpers if f"{name}(".encode() not in module.data)
        own += [declared(routine, dialect.helpers[name]) for name in missing if f"{name}(" in code]
        wanted = [*dialect.needed("\n".join(piece.text for piece in own)), *(imports if own[0] is pieces[0] else ())]
        for found in filter(None, (dialect.importing(module, name) for name in sorted(set(wanted)))):
            yield spliced(routine, module.root, found[0], found[0], found[1])
        yield from own


def neutral(routine: Routine, statement: Node) -> str:
    """An existing statement, without its margin."""
    margin = indentation(routine.source, statement.start_byte)
    return "\n".join(line.removeprefix(margin) for line in re.split(r"\r?\n", routine.source.spelled(statement)))


def _laid_out(routine: Routine, code: str, margin: str) -> str:
    first, *rest = (re.sub(r"^\t+", lambda tabs: _unit(routine) * len(tabs[0]), line) for line in code.split("\n"))
    return "\n".join([first, *(margin + line if line.strip() else "" for line in rest)])


def _unit(routine: Routine) -> str:
    for one in (routine, *routine.source.routines):
        for first in body_of(one.body)[:1]:
            outer, inner = (indentation(one.source, node.start_byte) for node in (one.node, first))
            if inner.startswith(outer) and inner != outer:
                return inner.removeprefix(outer)
    return "    "


def _has_own_line(module: Module, statement: Node) -> bool:
    starts_line = statement.start_point[1] == len(indentation(module, statement.start_byte))
    return starts_line and statement.parent is not None and statement.parent.type in BLOCKS


def _above_comments(module: Module, node: Node) -> int:
    """A comment stays with what it describes."""
    while (above := node.prev_sibling) and above.type.endswith("comment") and above.end_point[0] + 2 == line_of(node):
        if above.start_point[1] != len(indentation(module, above.start_byte)):
            break
        node = above
    return node.start_byte
