"""Code that the grammars cannot read, such as a language's newest syntax. It gets no probe and no patch."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from workbench.code.index import Code
from workbench.code.syntax import line_of, lines_of
from workbench.facts.failure import Place

NAMED_LINES = 4


def unparsed_around(code: Code, places: Iterable[Place]) -> str:
    """A sentence on what does not parse in the functions at these places, or nothing."""
    lines: dict[str, None] = {}
    for place in places:
        for node in _errors_around(code, place):
            lines[f"{place.file}:{line_of(node)}"] = None
    if not lines:
        return ""
    named = ", ".join(list(lines)[:NAMED_LINES])
    if len(lines) > NAMED_LINES:
        named += f" and {len(lines) - NAMED_LINES} more lines"
    return f"The code at {named} does not parse, so it gets no probe and no patch."


def _errors_around(code: Code, place: Place) -> list[Node]:
    if not place.file.endswith(code.suffixes):
        return []
    if function := code.function(place):
        return list(_errors(function.body))
    return [node for node in _errors(code.source(place.file).root) if place.line in lines_of(node)]


def _errors(top: Node) -> Iterator[Node]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if node.is_error or node.is_missing:
            yield node
        elif node.has_error:
            waiting += reversed(node.children)
