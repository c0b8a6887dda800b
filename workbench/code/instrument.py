"""Put calls to the agent in front of statements, in a language with braces, without moving a line."""

from collections.abc import Callable, Iterable
from itertools import chain, starmap

from tree_sitter import Node

from workbench.code.edits import Edit, applied
from workbench.code.modules import Module
from workbench.code.syntax import BLOCKS, BRACES, LOOPS, SIMPLE, body_of, kind, line_of, part, text
from workbench.code.values import LINE_BITS

_LAST_LINE = (1 << LINE_BITS) - 1
_DIRECTIVES = ("'use strict';", '"use strict";')


def with_calls(module: Module, calls: Iterable[tuple[Node, str]]) -> bytes:
    """The file with each piece of code in front of its statement."""
    return applied(module.data, chain.from_iterable(starmap(_before, calls)))


def covered(module: Module, number: int, call: Callable[[int], str]) -> bytes:
    """The file with its coverage, as the file of this number."""
    return applied(module.data, coverage_edits(module, lambda statement: call(edge_of(number, line_of(statement)))))


def edge_of(number: int, line: int) -> int:
    return number << LINE_BITS | min(line, _LAST_LINE)


def coverage_edits(module: Module, call: Callable[[Node], str]) -> list[Edit]:
    """A call at the start of each block and after each branch. An empty loop gets one too, so that it can time out."""
    edits: list[Edit] = []
    for routine in module.routines:
        for statement in routine.statements:
            code = call(statement)
            if _starts_block(statement):
                edits += _before(statement, code)
            if statement.type in LOOPS:
                edits += _inside_if_empty(part(statement, "body"), code)
    # Of two at one offset, the brace that closes the statement before comes first.
    return sorted(edits, key=lambda edit: edit[2] != b"}")


def _starts_block(statement: Node) -> bool:
    """Whether control may reach it otherwise than from a simple statement that has a call of its own."""
    before = statement.prev_named_sibling
    while before and before.type.endswith("comment"):
        before = before.prev_named_sibling
    return kind(before) not in SIMPLE or text(before) in _DIRECTIVES


def _before(statement: Node, code: str) -> list[Edit]:
    if kind(statement.parent) in BLOCKS:
        return [_insertion(statement.start_byte, code)]
    if statement.type in SIMPLE:  # a body without braces
        return [_insertion(statement.start_byte, "{" + code), _insertion(statement.end_byte, "}")]
    return []  # an `else if` is left to its own branches


def _inside_if_empty(body: Node | None, code: str) -> list[Edit]:
    if body is None or body.type not in BRACES or body_of(body):
        return []
    return [_insertion(body.start_byte + len("{"), code)]


def _insertion(at: int, code: str) -> Edit:
    return at, at, code.encode()
