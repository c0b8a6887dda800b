"""A changed file before and after a patch, as code without its comments."""

import re
from functools import cached_property
from typing import NamedTuple

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Query, QueryCursor

SOURCE = re.compile(r"\.(c|h|cc|cpp|cxx|c\+\+|hh|hpp|hxx|inc|inl|ipp|tcc|y|l)(\.in)?$", re.IGNORECASE)
WORD = re.compile(rb"\w+|\S")
_STRING_OR_COMMENT = re.compile(rb'(?s)("(?:[^"\\]|\\.)*")|//.*|/\*.*?\*/')
_SHOWN_CHARACTERS = 80


class Code:
    """One version of a file."""

    def __init__(self, path: str, data: bytes) -> None:
        self._data = data
        self.is_source = bool(SOURCE.search(path))
        grammar = tree_sitter_c if path.endswith(".c") else tree_sitter_cpp
        self._language = Language(grammar.language())

    @cached_property
    def text(self) -> bytes:
        """With comments blanked, and offsets kept."""
        if not self.is_source:
            return re.sub(rb"(?m)(?<!\S)#.*", b"", self._data)
        text = bytearray(self._data)
        for node in self.nodes("[(comment) (preproc_arg)]"):  # a macro's body is not parsed, and may hold a comment
            span = slice(node.start_byte, node.end_byte)
            text[span] = _STRING_OR_COMMENT.sub(_blanked, self._data[span])
        return bytes(text)

    @cached_property
    def words(self) -> list[bytes]:
        return WORD.findall(self.text)

    @cached_property
    def _root(self) -> Node:
        return Parser(self._language).parse(self._data if self.is_source else b"").root_node

    def nodes(self, pattern: str) -> list[Node]:
        return QueryCursor(Query(self._language, f"{pattern} @found")).captures(self._root).get("found", [])

    def of(self, node: Node | None) -> bytes:
        return self.text[node.start_byte : node.end_byte] if node else b""

    def part(self, node: Node, field: str) -> bytes:
        return self.of(node.child_by_field_name(field))

    def functions(self) -> dict[bytes, bytes]:
        found = self.nodes("(function_definition)")
        return {self.part(node, "declarator"): self.part(node, "body") for node in found}


class File(NamedTuple):
    path: str
    old: Code
    new: Code


def shown(code: bytes) -> str:
    """On one line, and short enough for a sentence."""
    return " ".join(code.decode(errors="replace").split())[:_SHOWN_CHARACTERS]


def _blanked(found: re.Match[bytes]) -> bytes:
    """A string stays; a comment gives way to spaces."""
    return found[1] or b" " * len(found[0])
