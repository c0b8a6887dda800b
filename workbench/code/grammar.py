"""What can be asked of the syntax of every language."""

from abc import ABC, abstractmethod
from typing import ClassVar

from tree_sitter import Node


class Grammar(ABC):
    """The part of a dialect that C and C++ have too. Every `Code` and every `Source` has one as its `dialect`."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    and_: ClassVar[str] = "&&"
    or_: ClassVar[str] = "||"
    not_: ClassVar[str] = "!"

    @abstractmethod
    def parse(self, data: bytes) -> Node:
        """The tree of a whole file."""

    @abstractmethod
    def expression(self, source: str) -> Node | None:
        """The tree of one expression, or None if it is not one."""

    @abstractmethod
    def negated(self, source: str) -> str:
        """The opposite of a condition, as a person would write it."""

    @abstractmethod
    def bracketed(self, source: str) -> str:
        """An expression, made safe to use as an operand."""

    @abstractmethod
    def joined(self, left: str, symbol: str, right: str) -> str:
        """Two conditions joined by `and_` or `or_`, with brackets where they are needed."""
