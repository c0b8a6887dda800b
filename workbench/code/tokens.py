"""The leaves of a file's syntax tree, in any language: what is left of code without its layout and its comments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from workbench.code.source import Source

DOCSTRING = "__doc__"  # stands for one, whatever it says
MEMBER_SIGNS = (".", "->")
WORD = r"->|[\w\x80-\U0010ffff]+|\S"

Kind = Literal["name", "field", "comment", "other"]

_WORD = re.compile(rb"->|[\w\x80-\xff]+|\S")
_PLAIN_NAME = re.compile(rb"[A-Za-z_]\w*")
_RESERVED = (b"self", b"cls", b"this", b"undefined", b"nil", b"_")
_TEXTS = ("string_content", "string_fragment", "string_literal", "char_literal", "regex")
_KINDS: dict[str, Kind] = {
    "identifier": "name",
    "statement_identifier": "name",
    "shorthand_property_identifier": "name",
    "shorthand_property_identifier_pattern": "name",
    "field_identifier": "field",
    "property_identifier": "field",
    "comment": "comment",
    "line_comment": "comment",
    "block_comment": "comment",
}


class Token(NamedTuple):
    word: str
    start: int
    end: int
    line: int
    kind: Kind


@lru_cache(maxsize=16)
def tokens_of(source: Source) -> list[Token]:
    """With the comments."""
    data = source.data
    found = []
    line = 1
    counted = 0
    for word, start, end, kind in _words(source):
        line += data.count(b"\n", counted, start)
        counted = start
        found.append(Token(word, start, end, line, kind))
    return found


@lru_cache(maxsize=16)
def code_tokens(source: Source) -> list[Token]:
    return [token for token in tokens_of(source) if token.kind != "comment"]


def _words(source: Source) -> Iterator[tuple[str, int, int, Kind]]:
    """Between the leaves lies what the parser was not shown, such as a directive of C. It is split into words too."""
    data = source.data
    at = 0
    for leaf, is_keyword in _leaves(source.root):
        start, end = leaf.byte_range
        yield from _split(data, at, start, "name")
        kind = "other" if is_keyword else _KINDS.get(leaf.type, "other")
        if _is_docstring(leaf):
            yield DOCSTRING, start, end, "other"
        elif kind == "comment":
            yield "", start, end, kind
        else:
            yield from _split(data, start, end, kind)
        at = end
    yield from _split(data, at, len(data), "name")


def _split(data: bytes, start: int, end: int, kind: Kind) -> Iterator[tuple[str, int, int, Kind]]:
    for found in _WORD.finditer(data, start, end):
        is_name = _PLAIN_NAME.fullmatch(found[0]) and found[0] not in _RESERVED
        yield found[0].decode(errors="replace"), found.start(), found.end(), kind if is_name else "other"


def _leaves(root: Node) -> Iterator[tuple[Node, bool]]:
    """Each with whether it is the keyword of an argument, which is not the caller's name to choose."""
    waiting = [(root, False)]
    while waiting:
        node, is_keyword = waiting.pop()
        if not node.child_count or node.type in _TEXTS or _is_docstring(node):
            yield node, is_keyword
            continue
        waiting += [(child, False) for child in node.children[:0:-1]]
        waiting.append((node.children[0], node.type == "keyword_argument"))


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.child_count == 1 and (node.text or b"").endswith(b'"""')
