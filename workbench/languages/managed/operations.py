"""What a statement takes elements and members of."""

from tree_sitter import Node

from workbench.code import flow
from workbench.code.syntax import (
    CALLS,
    ELEMENTS,
    MEMBERS,
    arguments,
    callee,
    first_part,
    holder,
    index_of,
    kind,
    own_parts,
    walk_all,
)

Access = tuple[str, str]  # a collection, and an index into it
_GETTERS = ("charAt", "get")


def elements(statement: Node) -> list[Access]:
    """Each collection that the statement takes an element or a slice of, with the index."""
    nodes = walk_all(own_parts(statement), *ELEMENTS, *CALLS)
    found = [_access(node, _index(node)) for node in nodes]
    return [*filter(all, found), *slices(statement)]


def slices(statement: Node) -> list[Access]:
    """Each collection that the statement cuts, with the furthest index."""
    nodes = walk_all(own_parts(statement), "slice_expression")
    found = [_access(node, first_part(node, "end", "start")) for node in nodes]
    return list(filter(all, found))


def holders(statement: Node) -> list[str]:
    """The values whose members, elements or methods the statement uses."""
    nodes = walk_all(own_parts(statement), *MEMBERS, *ELEMENTS, *CALLS)
    return list(dict.fromkeys(flow.path(holder(node)) for node in nodes))


def _index(node: Node) -> Node | None:
    if node.type in ELEMENTS:
        return index_of(node)
    if callee(node) in _GETTERS and len(arguments(node)) == 1:
        return arguments(node)[0]
    return None


def _access(node: Node, index: Node | None) -> Access:
    """A side that cannot be evaluated twice is empty."""
    if kind(index) == "slice":
        return "", ""
    return flow.path(holder(node)), flow.pure(index)
