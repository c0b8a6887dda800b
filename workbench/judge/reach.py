"""Whether a run got to a statement. Coverage names only the first line of each block that it entered."""

from collections.abc import Iterable

from tree_sitter import Node

from workbench.code.source import Function
from workbench.code.syntax import SIMPLE, body_of, kind, line_of, lines_of, own_parts
from workbench.experiment.fuzz import Target
from workbench.runtime.program import Program


def target_at(program: Program, statements: Iterable[tuple[Function, Node]]) -> Target:
    lines = {(function.source.file, line) for function, one in statements for line in block_lines(function, one)}
    return Target(program, lambda place: (place.file, place.line) in lines)


def block_lines(function: Function, statement: Node) -> range:
    """The lines on which the block that leads to a statement may start."""
    last = max((lines_of(own)[-1] for own in own_parts(statement)), default=line_of(statement))
    first = statement
    while earlier := _leading_to(first):
        first = earlier
    starts_function = first in body_of(function.body)[:1]
    return range(line_of(function.node if starts_function else first), last + 1)


def _leading_to(statement: Node) -> Node | None:
    """The simple statement before it, or the `if` whose `else if` it is."""
    parent = statement.parent
    if statement.type == "if_statement" and kind(parent) in ("else_clause", "if_statement"):
        return parent if kind(parent) == "if_statement" else parent and parent.parent
    before = statement.prev_named_sibling
    while before and before.type.endswith("comment"):
        before = before.prev_named_sibling
    return before if kind(before) in SIMPLE else None
