"""Strings that are put together from literal text and values, however the language spells that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, arguments, callee, children, holder, operator, part, text

_LITERALS = (
    "string",
    "string_literal",
    "interpreted_string_literal",
    "raw_string_literal",
    "template_string",
    "concatenated_string",
)
_BINARY = ("binary_operator", "binary_expression")
_PERCENT = re.compile(r"%[-+ #0-9.]*[sdvrfi]")
_BRACES = re.compile(r"\{\d*\}")
Part = str | Node  # text as the source spells it, or a hole


@dataclass(frozen=True)
class Template:
    node: Node
    parts: tuple[Part, ...]
    numbers: frozenset[Node] = frozenset()  # holes that the format makes numbers of

    @property
    def skeleton(self) -> str:
        return "".join(one if isinstance(one, str) else "\0" for one in self.parts)

    def holes(self) -> Iterator[tuple[Node, str]]:
        """Each with the text before it."""
        before = ""
        for one in self.parts:
            if isinstance(one, Node) and one not in self.numbers:
                yield one, before
            before += one.replace('\\"', '"').replace("\\'", "'") if isinstance(one, str) else "\0"


def templates(routine: Routine) -> Iterator[Template]:
    end = 0
    for node in routine.own(*_LITERALS, *_BINARY, *CALLS):
        if node.start_byte >= end:
            numbers: set[Node] = set()
            parts = tuple(_parts(node, numbers))
            if {type(one) for one in parts} == {str, Node}:
                end = node.end_byte
                yield Template(node, parts, frozenset(numbers))


def _parts(node: Node, numbers: set[Node]) -> Iterator[Part]:
    left, right, given = part(node, "left"), part(node, "right"), arguments(node) if node.type in CALLS else []
    if node.type in ("parenthesized_expression", "concatenated_string"):
        yield from (one for child in children(node) for one in _parts(child, numbers))
    elif node.type in _LITERALS:
        yield from _literal(node)
    elif left and right and operator(node) == "+":
        yield from (*_parts(left, numbers), *_parts(right, numbers))
    elif left and right and operator(node) == "%":
        yield from _filled(node, left, _PERCENT, children(right) if right.type == "tuple" else [right], numbers)
    elif given and (callee(node) == "Sprintf" or text(node).startswith("String.format(")):
        yield from _filled(node, given[0], _PERCENT, given[1:], numbers)
    elif given and callee(node) == "format" and (form := holder(node)):
        yield from _filled(node, form, _BRACES, given, numbers)
    else:
        yield node


def _literal(node: Node) -> Iterator[Part]:
    spelled = (node.text or b"").decode("latin-1")
    quotes = re.match(r"""[a-zA-Z]*("{3}|'{3}|["'`])""", spelled)
    at, end = (quotes.end(), len(spelled) - len(quotes[1])) if quotes else (0, len(spelled))
    for hole in (one for one in children(node) if one.type in ("interpolation", "template_substitution")):
        yield from (spelled[at : hole.start_byte - node.start_byte], children(hole)[0])
        at = hole.end_byte - node.start_byte
    yield spelled[at:end]


def _filled(whole: Node, form: Node, field: re.Pattern[str], values: list[Node], numbers: set[Node]) -> Iterator[Part]:
    pieces = list(_parts(form, numbers))
    spelled = "".join(one for one in pieces if isinstance(one, str))
    if not all(isinstance(one, str) for one in pieces) or len(field.findall(spelled)) != len(values):
        yield whole
        return
    for before, mark, value in zip(field.split(spelled), field.findall(spelled), values, strict=False):
        numbers.update([value] * (mark[-1] in "dfi"))
        yield from (before, value)
    yield field.split(spelled)[-1]
