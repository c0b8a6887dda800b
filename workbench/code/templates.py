"""Strings that are put together from literal text and values, however the language spells that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, arguments, callee, children, holder, operator, text

_LITERALS = (
    "string",
    "string_literal",
    "interpreted_string_literal",
    "raw_string_literal",
    "template_string",
    "concatenated_string",
)
_JOINED = ("parenthesized_expression", "concatenated_string")
_BINARY = ("binary_operator", "binary_expression")
_PERCENT = re.compile(r"%[-+ #0-9.]*[sdvrfi]")
_BRACES = re.compile(r"\{\d*\}")
_OPENING_QUOTE = re.compile(r"""[a-zA-Z]*("{3}|'{3}|["'`]|)""")
_NUMERIC_FIELDS = ("d", "f", "i")
_HOLE = "\0"
Part = str | Node  # text as the source spells it, or a hole


@dataclass(frozen=True)
class Template:
    node: Node
    parts: tuple[Part, ...]
    numbers: frozenset[Node] = frozenset()  # holes that the format makes numbers of

    @property
    def skeleton(self) -> str:
        """The text, with a NUL for each hole."""
        return "".join(one if isinstance(one, str) else _HOLE for one in self.parts)

    def holes(self) -> Iterator[tuple[Node, str]]:
        """Those that may hold any text, each with the text before it."""
        before = ""
        for one in self.parts:
            if isinstance(one, str):
                before += one.replace('\\"', '"').replace("\\'", "'")
                continue
            if one not in self.numbers:
                yield one, before
            before += _HOLE


def templates(routine: Routine) -> Iterator[Template]:
    """The outermost expressions that have both text and holes."""
    end = 0
    for node in routine.own(*_LITERALS, *_BINARY, *CALLS):
        if node.start_byte < end:
            continue
        numbers: set[Node] = set()
        parts = tuple(_parts(node, numbers))
        if set(map(type, parts)) == {str, Node}:
            end = node.end_byte
            yield Template(node, parts, frozenset(numbers))


class _Format(NamedTuple):
    form: Node
    field: re.Pattern[str]  # what stands for a value in it
    values: list[Node]


def _parts(node: Node, numbers: set[Node]) -> list[Part]:
    """The holes that a format makes numbers of are added to `numbers`."""
    if node.type in _JOINED or _is_binary(node, "+"):
        return [one for child in children(node) for one in _parts(child, numbers)]
    if node.type in _LITERALS:
        return _literal(node)
    if formatting := _format(node):
        return _filled(formatting, numbers) or [node]
    return [node]


def _is_binary(node: Node, symbol: str) -> bool:
    return node.type in _BINARY and operator(node) == symbol


def _format(node: Node) -> _Format | None:
    """`form % values`, `Sprintf(form, ...)`, `String.format(form, ...)` or `form.format(...)`."""
    if _is_binary(node, "%"):
        left, *_, right = children(node)
        return _Format(left, _PERCENT, children(right) if right.type == "tuple" else [right])
    given = arguments(node)
    if not given:
        return None
    if callee(node) == "Sprintf" or text(node).startswith("String.format("):
        return _Format(given[0], _PERCENT, given[1:])
    if callee(node) == "format" and (form := holder(node)):
        return _Format(form, _BRACES, given)
    return None


def _literal(node: Node) -> list[Part]:
    """Its text between the quotes, split at each interpolation."""
    spelled = (node.text or b"").decode("latin-1")
    quote = _OPENING_QUOTE.match(spelled)
    assert quote
    found: list[Part] = []
    at = quote.end()
    for hole in children(node):
        if hole.type in ("interpolation", "template_substitution"):
            found += [spelled[at : hole.start_byte - node.start_byte], children(hole)[0]]
            at = hole.end_byte - node.start_byte
    return [*found, spelled[at:].removesuffix(quote[1])]


def _filled(formatting: _Format, numbers: set[Node]) -> list[Part]:
    """Nothing, unless the form is all text and has one field for each value."""
    pieces = _parts(formatting.form, numbers)
    if Node in map(type, pieces):
        return []
    spelled = "".join(map(str, pieces))
    fields = formatting.field.findall(spelled)
    if len(fields) != len(formatting.values):
        return []
    first, *texts = formatting.field.split(spelled)
    found: list[Part] = [first]
    for field, value, after in zip(fields, formatting.values, texts, strict=True):
        if field.endswith(_NUMERIC_FIELDS):
            numbers.add(value)
        found += [value, after]
    return found
