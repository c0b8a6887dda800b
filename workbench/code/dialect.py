"""How one language spells the probes, conditions and patches that the shared rules think of.

Code is written with a tab for each level; `layout.py` fits it to the file. The defaults suit a language with braces.
"""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from tree_sitter import Language, Node, Parser

from workbench.code.edits import block
from workbench.code.grammar import Grammar
from workbench.code.instrument import with_calls
from workbench.code.modules import Module
from workbench.code.syntax import COMPARISONS, children, first_child, kind, operator, text, unbracketed, walk
from workbench.code.values import Value

Watched = tuple[int, Node, Sequence[str]]  # a site's number, its statement, and the expressions read there
_LENGTH = re.compile(r"len\([^()]*\)|[\w.]+\.(length|length\(\)|size\(\))")
_TERNARIES = ("ternary_expression", "conditional_expression")
_BINARY = ("binary_expression", "boolean_operator", "comparison_operator", "binary_operator")


class Dialect(Grammar):
    programs: ClassVar[tuple[str, ...]]  # that must be installed; the first names the toolchain
    compiled: ClassVar[bool] = False  # whether a name that is out of scope stops the build
    wrapper: ClassVar[str]  # a function that returns `{}`
    null: ClassVar[str] = "null"
    unequal: ClassVar[str] = "!="
    end: ClassVar[str] = ";"  # of a statement
    opposites: ClassVar[Mapping[str, str]] = COMPARISONS
    imports: ClassVar[Mapping[str, str]] = {}  # by a pattern in the code that needs it
    helpers: ClassVar[Mapping[str, str]] = {}  # the text of a function, by its name
    declaring_bodies: ClassVar[tuple[str, ...]] = ("module", "program", "source_file")  # where a helper can stand
    declaration_gap: ClassVar[str] = "\n\n"  # between a helper and what follows it

    # Templates, with `{}` for each operand. An empty one is something that the language has no idiom for.
    edge: ClassVar[str]
    at_least: ClassVar[str] = "Math.max({}, {})"
    at_most: ClassVar[str] = "Math.min({}, {})"
    has_key: ClassVar[str] = ""  # key, then collection
    raising: ClassVar[str]  # with a message, for a package that has no error of its own
    constant: ClassVar[str]
    depth_parameter: ClassVar[str]
    inside: ClassVar[str]  # whether a path, the second, is in a folder
    escaped_markup: ClassVar[str]
    escaped_quotes: ClassVar[str]
    shell_quoted: ClassVar[str]

    @abstractmethod
    def grammar(self) -> object: ...

    @abstractmethod
    def probe(self, site: int, reads: Sequence[str]) -> str: ...

    @abstractmethod
    def length(self, source: str, value: Value) -> str: ...

    @abstractmethod
    def lacks(self, source: str, piece: str) -> str:
        """`piece` is a literal."""

    @abstractmethod
    def starts_with(self, source: str, prefix: str) -> str: ...

    @abstractmethod
    def importing(self, module: Module, name: str) -> tuple[int, str] | None:
        """Where to put what, unless the file has it."""

    def caught(self, statement: Node, body: str, error: str, handler: str) -> str:
        """`body` is the statement's text. In `handler`, `$cause` is what was caught."""
        return ""

    def chained(self, raising: str) -> str:
        return raising

    def is_no(self, source: str, value: Value) -> str:
        """That it is not of the value's class."""
        return ""

    def localised(self, module: Module, code: str) -> str:
        return code

    def edge_call(self, edge: int) -> str:
        return self.edge.format(edge)

    def probed(self, sites: Mapping[Module, Sequence[Watched]]) -> dict[str, bytes]:
        return {
            module.file: with_calls(module, ((statement, self.probe(site, reads)) for site, statement, reads in own))
            for module, own in sites.items()
        }

    def parse(self, data: bytes) -> Node:
        return Parser(self._language).parse(data).root_node

    def parse_file(self, file: str, data: bytes) -> Node:
        """For a language whose grammar goes by the file's suffix."""
        return self.parse(data)

    def expression(self, source: str) -> Node | None:
        root = self.parse(self.wrapper.replace("{}", source).encode("latin-1", "replace"))
        if root.has_error or "\n" in source:
            return None
        node = first_child(next(walk(root, "return_statement"), None))
        if kind(node) == "expression_list":  # as Go has even one
            node = first_child(node)
        is_all_of_it = node and node.text == source.strip().encode("latin-1", "replace")
        return node if is_all_of_it else None

    def negated(self, source: str) -> str:
        node = unbracketed(self.expression(source))
        left, symbol, right = _sides(node)
        joiners = {self.and_: self.or_, self.or_: self.and_}
        if (left, symbol) == ("0", "<") and _LENGTH.fullmatch(right):
            return f"{right} {self.opposites[self.unequal]} 0"
        if symbol in self.opposites:
            return f"{left} {self.opposites[symbol]} {right}"
        if symbol in joiners:
            return self.joined(self.negated(left), joiners[symbol], self.negated(right))
        if kind(node) in ("unary_expression", "not_operator") and text(node).startswith(self.not_):
            return text(first_child(node))
        return self.not_ + self.bracketed(text(node) or source)

    def bracketed(self, source: str) -> str:
        node = self.expression(source)
        if node is None or node.type in (*_BINARY, *_TERNARIES):
            return f"({source})"
        return source

    def joined(self, left: str, symbol: str, right: str) -> str:
        return f"{self._beside(left, symbol)} {symbol} {self._beside(right, symbol)}"

    def _beside(self, source: str, symbol: str) -> str:
        """A condition as one side of `and_` or `or_`. Where the two meet, brackets show which binds first."""
        node = self.expression(source)
        if operator(node) in {self.and_, self.or_} - {symbol} or kind(node) in _TERNARIES:
            return f"({source})"
        return source

    def check(self, condition: str, *statements: str) -> str:
        return block(f"if ({condition})", *statements)

    def literal(self, value: str, like: Value | None = None) -> str:
        return json.dumps(value)

    def constant_name(self, words: str) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])| ", "_", words).upper()

    def differs(self, source: str, literal: str) -> str:
        return f"{source} {self.unequal} {literal}"

    def is_set(self, source: str) -> str:
        return f"{source} != {self.null}"

    def shown(self, value: Value) -> str:
        """A probed value, for a person to read."""
        if value.kind == "sized":
            return f"{value.text} of {value.number}"
        if value.kind not in ("string", "bytes"):
            return value.text
        literal = self.literal(value.text, value)
        is_cut = value.number > len(value.text.encode())
        return f"{literal}…" if is_cut else literal

    def needed(self, code: str) -> Iterator[str]:
        """The imports that some code needs."""
        return (name for pattern, name in self.imports.items() if re.search(pattern, code))

    @cached_property
    def _language(self) -> Language:
        return Language(self.grammar())


def _sides(node: Node | None) -> tuple[str, str, str]:
    """The left side, the operator and the right side of a binary expression; empty for any other."""
    if kind(node) not in _BINARY or len(children(node)) != 2:
        return "", "", ""
    left, right = map(text, children(node))
    return left, text(node)[len(left) : -len(right)].strip(), right
