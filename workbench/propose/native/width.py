"""Do the arithmetic in a type that can hold it."""

import dataclasses
import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.source import Function
from workbench.code.syntax import bracketed, declared_name, index_of, operator, text, walk
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.probes import NativeSite
from workbench.languages.c.types import INT, SIZE
from workbench.propose.native.context import (
    RELATED,
    EditContext,
    candidate,
    critical,
    is_critical,
    nodes,
    replaced,
    type_of,
)
from workbench.runtime.debugger.scope import Type

_NARROW = re.compile(r"int|(std::)?int32_t")
# The types to cast to, by operator.
_FOR_AN_OVERFLOW: dict[str, tuple[str, ...]] = {
    "*": ("long long", "unsigned"),
    "+": ("long long", "unsigned"),
    "<<": ("unsigned", "long long"),
}
_FOR_A_SIZE: dict[str, tuple[str, ...]] = dict.fromkeys(_FOR_AN_OVERFLOW, ("size_t",))


def unsigned_indices(context: EditContext) -> Iterator[Candidate]:
    """A signed char that is used as an index is negative for half of all bytes."""
    for site in context.sites:
        for index in filter(None, map(index_of, nodes(site, "subscript_expression"))):
            found = type_of(site, text(index))
            if found.signed and found.size == 1:
                piece = replaced(site, index, f"(unsigned char){bracketed(text(index))}")
                claim = f"{text(index)} is never negative"
                yield candidate(site, "type", "Index by an unsigned char", claim, Rank.EVIDENT, piece)


def wider_operands(context: EditContext) -> Iterator[Candidate]:
    """A sum, product or shift of critical values is cast before it can overflow."""
    for site in context.sites:
        for node in nodes(site, "binary_expression"):
            left = node.children[0]
            for name in _wider_types(context, site, node):
                piece = replaced(site, left, f"({name}){bracketed(text(left))}")
                claim = f"{text(node)} is computed as {name}"
                found = candidate(site, "type", f"Compute {text(node)} as {name}", claim, _rank(context), piece)
                yield dataclasses.replace(found, written=(piece, *_wider_results(site, node, name)))


def wider_variables(context: EditContext) -> Iterator[Candidate]:
    """A critical variable that is declared narrower than an int, or that overflows."""
    for site in context.sites:
        for name in critical(site):
            wider = _wider_type(context, type_of(site, name))
            spelled = _declared_type(site.function, name)
            if wider and spelled:
                piece = Piece(site.function, spelled, "text", wider)
                claim = f"{name} can hold its value"
                yield candidate(site, "type", f"Widen {name} to {wider}", claim, _rank(context), piece)


def _rank(context: EditContext) -> Rank:
    """Unless the sanitizer saw the overflow, it is only a guess at why a size or an index is wrong."""
    return Rank.FOUNDED if context.is_about("integer", "shift") else Rank.LIKELY


def _wider_types(context: EditContext, site: NativeSite, node: Node) -> tuple[str, ...]:
    """For the innermost operation of a formula that is computed in the width of an int."""
    result = type_of(site, text(node))
    is_narrow = (result.kind, result.size) == (INT.kind, INT.size)
    if not is_narrow or operator(node.children[0]) in ("*", "+") or not is_critical(site, [node], RELATED):
        return ()
    casts = _FOR_AN_OVERFLOW if result.signed and context.is_about("integer", "shift") else _FOR_A_SIZE
    return casts.get(operator(node), ())


def _wider_results(site: NativeSite, node: Node, wider: str) -> Iterator[Piece]:
    """The variable that takes the result gets the new type too.

    Stored in a narrow one, the result would be cut off again, where no sanitizer sees it.
    """
    for write in flow.writes([site.statement]):
        spelled = _declared_type(site.function, write.target)
        if spelled and write.value == node and _NARROW.fullmatch(text(spelled)):
            yield Piece(site.function, spelled, "text", wider)


def _wider_type(context: EditContext, held: Type) -> str:
    """Nothing, if the type is wide enough."""
    if context.is_about("integer"):
        needed = SIZE.size
        signed = "long long"
    else:
        needed = INT.size
        signed = "int"
    if held.kind != "int" or held.size >= needed:
        return ""
    return signed if held.signed else "size_t"


def _declared_type(function: Function, name: str) -> Node | None:
    for declaration in walk(function.body, "declaration"):
        declared = map(declared_name, declaration.children_by_field_name("declarator"))
        if name in map(text, declared):
            return declaration.child_by_field_name("type")
    return None
