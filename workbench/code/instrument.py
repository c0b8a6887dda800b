"""Put calls to the agent in front of statements, in a language with braces, without moving a line."""

from collections.abc import Callable, Iterable, Iterator

from tree_sitter import Node

from workbench.code.edits import Edit, applied
from workbench.code.modules import Module
from workbench.code.syntax import BLOCKS, BRACES, LOOPS, SIMPLE, body_of, line_of, part
from workbench.code.values import LINE_BITS


def with_calls(module: Module, calls: Iterable[tuple[Node, str]]) -> bytes:
    return applied(module.data, [edit for statement, code in calls for edit in _before(statement, code)])


def covered(module: Module, number: int, call: Callable[[int], str]) -> bytes:
    """A call at the start of each block and after each branch. An empty loop gets one too, so that it can time out."""
    edits: list[Edit] = []
    for routine in module.routines:
        for statement in routine.statements:
            code = call(number << LINE_BITS | min(line_of(statement), (1 << LINE_BITS) - 1))
            if _starts_block(statement):
                edits += _before(statement, code)
            body = part(statement, "body") if statement.type in LOOPS else None
            if body and body.type in BRACES and not body_of(body):
                edits.append((body.start_byte + 1, body.start_byte + 1, code.encode()))
    # Of two at one offset, the brace that closes the statement before comes first.
    return applied(module.data, sorted(edits, key=lambda edit: edit[2] != b"}"))


def _starts_block(statement: Node) -> bool:
    before = statement.prev_named_sibling
    while before and before.type.endswith("comment"):
        before = before.prev_named_sibling
    return not before or before.type not in SIMPLE or before.text in (b"'use strict';", b'"use strict";')


def _before(statement: Node, code: str) -> Iterator[Edit]:
    start, end, parent = statement.start_byte, statement.end_byte, statement.parent
    if parent and parent.type in BLOCKS:
        yield start, start, code.encode()
    elif statement.type in SIMPLE:  # a body without braces; an `else if` is left to its own branches
        yield from ((start, start, b"{" + code.encode()), (end, end, b"}"))
