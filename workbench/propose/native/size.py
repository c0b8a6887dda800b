"""Give a buffer the size that its use needs, where its size has one of the usual mistakes."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import arguments, bracketed, callee, declared_name, operator, part, text, walk
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.hazards import ALLOCATES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, assigned, candidate, nodes, of_kind, replaced


def allocations(context: EditContext) -> Iterator[Candidate]:
    """Only for a write: with more room, a read would go on to read what nobody wrote."""
    if not (context.is_write and context.is_about("heap-buffer")):
        return
    for site in context.on(context.failure.allocated_at):
        for size in _sizes(site):
            for new in _corrected(site, size):
                claim = f"the buffer has room for {new}"
                yield candidate(site, "size", f"Allocate {new}", claim, Rank.FOUNDED, replaced(site, size, new))


def arrays(context: EditContext) -> Iterator[Candidate]:
    """An array that is one short, as when it has no room for the terminator."""
    access = context.failure.access
    if access is None or not context.is_write or access.offset != access.object_size:
        return
    name = access.object_name
    for site in context.sites:
        for size in _lengths(site, name):
            old = text(size)
            new = str(int(old) + 1) if old.isdecimal() else f"{old} + 1"
            piece = Piece(site.function, size, "text", new)
            yield candidate(site, "size", f"Enlarge {name}", f"{name} has room for {new} elements", Rank.LIKELY, piece)


def _lengths(site: NativeSite, array: str) -> Iterator[Node]:
    """Where the site's function declares the array."""
    for declarator in walk(site.function.body, "array_declarator"):
        if text(declared_name(declarator)) == array:
            yield from declarator.children_by_field_name("size")


def _sizes(site: NativeSite) -> list[Node]:
    """The numbers with which the statement asks for memory."""
    given = []
    for call in nodes(site, "call_expression"):
        if re.search(f"{ALLOCATES}|resize|reserve|grow", callee(call)):
            given += arguments(call)
    for declarator in nodes(site, "new_declarator"):
        given += declarator.children_by_field_name("length")
    return [one for one in given if site.scope.kind(text(one)) in ("int", "")]


def _corrected(site: NativeSite, size: Node) -> Iterator[str]:
    """With the right type, the terminator, the size of an element, or the remainder of a division counted.

    A constant is not enlarged, since that only moves the failure.
    """
    old = text(size)
    pointers = of_kind(site, "pointer", assigned(site.statement))
    if pointers and size.type == "sizeof_expression":
        yield f"sizeof(*{pointers[0]})"
    if not flow.variables([size]):
        return
    yield f"{bracketed(old, '[-+*/]')} + 1"
    for term in walk(size, "binary_expression"):
        left = text(part(term, "left"))
        right = text(part(term, "right"))
        if operator(term) == "/":
            yield old.replace(text(term), f"({left} + {right} - 1) / {right}")
        elif operator(term) == "*" and flow.variables_in(left):
            yield old.replace(text(term), f"({left} + 1) * {right}")
    if pointers and "sizeof" not in old:
        yield f"{bracketed(old, '[*]')} * sizeof(*{pointers[0]})"
