"""The syntax of C and C++, which are one language to the workbench: a tree may mix them."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code import syntax
from workbench.code.grammar import Grammar

_ONLY_IN_CPP = re.compile(rb"^\s*(class \w+|namespace\b|template\s*<)", re.MULTILINE)


@dataclass(frozen=True)
class C(Grammar):
    name = "c"
    suffixes = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp")

    cpp: bool = False  # which of the two a whole file is parsed as; an expression may be in either

    def parse(self, data: bytes) -> Node:
        return syntax.parse(data, self.cpp)

    def expression(self, source: str) -> Node | None:
        return syntax.expression(source)

    def negated(self, source: str) -> str:
        return syntax.negated(source)

    def bracketed(self, source: str) -> str:
        return syntax.bracketed(source)

    def joined(self, left: str, symbol: str, right: str) -> str:
        return syntax.joined(left, symbol, right)


def is_cpp(file: str, data: bytes) -> bool:
    """Both languages use `.h`, so a header is judged by its text."""
    if file.endswith(".h"):
        return _ONLY_IN_CPP.search(data) is not None
    return not file.endswith(".c")
