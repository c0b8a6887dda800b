"""Where code tests something: the conditions of ifs, loops, ternaries and assertions, in any language."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code.syntax import CALLS, LOOPS, children, condition, part, text, walk

_CONDITIONAL = ("if_statement", "elif_clause", "conditional_expression", "ternary_expression", *LOOPS)
_ASSERTING = re.compile(r"(?i)assert(?!ion)")  # assert, PNG_ASSERT, assertEquals, assert.ok


def checks_in(root: Node) -> Iterator[Node]:
    """The code that is tested, without the statements that depend on it."""
    for node in walk(root, *_CONDITIONAL, *CALLS, "assert_statement", "if_clause"):
        tested = _tested(node)
        if tested and tested.type != "empty_statement":
            yield tested


def _tested(node: Node) -> Node | None:
    if node.type in CALLS:
        called = text(node).partition("(")[0]
        return node if _ASSERTING.search(called) else None
    if node.type == "conditional_expression" and not part(node, "condition"):  # Python's has no named parts
        return children(node)[1]
    if node.type in _CONDITIONAL:
        return condition(node)
    return node
