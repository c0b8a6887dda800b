"""The pieces of a script or a test: its literals, and the arguments, elements and statements that it can do without."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code.grammar import Grammar
from workbench.code.syntax import text
from workbench.experiment.cases.pieces import Piece, Pieces

_VALUES = {
    "python": (b"None", b"True", b"False", b"0", b"''", b"'a'", b"[]", b"[1]", b"{}", b"{'a': 1}"),
    "javascript": (b"null", b"undefined", b"true", b"false", b"0", b"''", b"'a'", b"[]", b"[1]", b"({})", b"({a: 1})"),
}
_CONSTANTS = ("true", "false", "none", "null", "undefined", "float")
_COLLECTIONS = ("list", "tuple", "set", "dictionary", "array", "object")
_ARGUMENTS = ("argument_list", "arguments")
_BLOCKS = ("module", "program", "block", "statement_block")
_HANDING_ON = ("assignment", "variable_declarator", "return_statement", "ternary_expression", *_ARGUMENTS)
_CALLS = ("call", "call_expression", "new_expression")
# They say which code is under test.
_LOADING = re.compile(r"(from|import)\b|require\([^()]*\)$|(const|let|var)\b[^=]*= *require\([^()]*\)[\w.]*;?$")
_QUOTED = re.compile(rb"""(?s)(\w*("{3}|'{3}|["']))(.*)\2""")


class Script(Pieces):
    def __init__(self, dialect: Grammar) -> None:
        self._dialect = dialect
        self.values = _VALUES[dialect.name]

    def of(self, data: bytes) -> list[Piece]:
        found: list[Piece] = []
        waiting = [self._dialect.parse(data)]
        while waiting:
            node = waiting.pop()
            parts = [part for part in node.named_children if _can_vary(part)]
            found += _pieces_at(node, parts)
            if node.type != "string":
                waiting += reversed(parts)
        return found

    def later_parts(self, data: bytes) -> Iterator[bytes]:
        """The script without its first call, then without its first two, and so on. What they need stays."""
        calls = [one for one in self._dialect.parse(data).named_children if _is_bare_call(one)]
        for call in calls[:-1]:
            data = data[: call.start_byte] + b" " * (call.end_byte - call.start_byte) + data[call.end_byte :]
            yield re.sub(rb"(?m)^ +(?:#.*|//.*)?\n", b"", data)

    def is_sound(self, data: bytes) -> bool:
        return not self._dialect.parse(data).has_error

    def text_in(self, spelled: bytes) -> bytes:
        """With its escapes as they are written."""
        found = _QUOTED.fullmatch(spelled)
        return found[3] if found else b""

    def respelled(self, spelled: bytes, text: bytes) -> bytes:
        found = _QUOTED.fullmatch(spelled)
        if not found:
            return spelled
        quote = found[2][:1]
        escaped = re.sub(rb"(?<!\\)" + quote, b"\\\\" + quote, text).replace(b"\n", b"\\n").replace(b"\r", b"\\r")
        return found[1] + escaped + found[2]


def _can_vary(node: Node) -> bool:
    is_docstring = node.type == "expression_statement" and node.named_children[0].type == "string"
    return not (is_docstring or node.type == "comment" or _LOADING.match(text(node)))


def _is_bare_call(node: Node) -> bool:
    return node.type == "expression_statement" and node.named_children[0].type in _CALLS and _can_vary(node)


def _pieces_at(node: Node, parts: list[Node]) -> Iterator[Piece]:
    span = node.start_byte, node.end_byte
    if node.type == "string":
        yield Piece("text", *span)
    elif node.type in ("integer", "number") and text(node).isdigit():
        yield Piece("number", *span)
    if _is_value(node):
        yield Piece("value", *span)
    if node.type in (*_COLLECTIONS, *_ARGUMENTS):
        yield from map(_with_its_comma, parts)
    elif node.type in _BLOCKS and node.named_child_count > 1:
        yield from map(_with_its_line, parts)


def _is_value(node: Node) -> bool:
    """A literal, a call whose result is kept or handed on, or what a callback returns."""
    if node.type in _CALLS:
        return node.parent is not None and node.parent.type in _HANDING_ON
    if node.type == "identifier":
        return node.parent is not None and node.parent.type == "return_statement"
    return node.type in ("string", "integer", "number", *_CONSTANTS, *_COLLECTIONS)


def _with_its_comma(node: Node) -> Piece:
    if following := node.next_named_sibling:
        return Piece("removable", node.start_byte, following.start_byte)
    previous = node.prev_named_sibling
    return Piece("removable", previous.end_byte if previous else node.start_byte, node.end_byte)


def _with_its_line(node: Node) -> Piece:
    """With the white space that parts it from its neighbour, which keeps the indentation right."""
    if previous := node.prev_named_sibling:
        return Piece("removable", previous.end_byte, node.end_byte)
    following = node.next_named_sibling or node
    return Piece("removable", node.start_byte, following.start_byte)
