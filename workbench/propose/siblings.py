"""What the other arms of an `if` or a `switch` do and this one does not, in any language."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.syntax import STATEMENTS, body_of, children, condition, kind, part, text

_MESSAGE = re.compile(r'"(?:\\.|[^"\\])* (?:\\.|[^"\\])*"')  # a string of several words
_FIELD = re.compile(r"%|\{")


def arm_of(statement: Node) -> list[Node]:
    """The statements of the arm that holds it."""
    return _statements(flow.branch_around(statement))


def in_other_arms(statement: Node) -> list[Node]:
    """The statements of the arms that could have run in place of its own."""
    own = flow.branch_around(statement)
    if own is None:
        return []
    arms = children(own.parent) if own.type in flow.CASES else _arms(_first_if(own))
    return [one for arm in arms if arm != own for one in _statements(arm)]


def missing_checks(statement: Node) -> Iterator[Node]:
    """The checks with which other arms give up, that test only what the statement uses, and that its arm lacks."""
    used = set(flow.mentioned(statement))
    own = {text(condition(one)) for one in arm_of(statement)}
    for check in filter(flow.leaves, in_other_arms(statement)):
        tested = set(flow.variables([condition(check)]))
        if not part(check, "alternative") and tested & used and text(condition(check)) not in own:
            yield check


def reworded(check: str, statement: Node) -> str:
    """A check's message is about its own arm, so it gets one about the statement. One that is filled in stays."""
    subject = flow.last_name(next(iter(flow.mentioned(statement)), "input")).strip("_")
    return _MESSAGE.sub(lambda found: found[0] if _FIELD.search(found[0]) else f'"invalid {subject}"', check)


def _statements(arm: Node | None) -> list[Node]:
    if kind(arm) in flow.CASES:
        return [one for child in children(arm) for one in body_of(child) if one.type in STATEMENTS]
    return body_of(arm)


def _first_if(arm: Node) -> Node:
    """The head of the chain of `else if`s that the arm belongs to."""
    while arm.parent and (arm.type != "if_statement" or _is_alternative(arm)):
        arm = arm.parent
    return arm


def _is_alternative(check: Node) -> bool:
    return kind(check.parent) == "else_clause" or check == part(check.parent, "alternative")


def _arms(check: Node) -> list[Node]:
    arms = check.children_by_field_name("consequence")
    for other in check.children_by_field_name("alternative"):
        inner = children(other)[0] if other.type == "else_clause" else other
        arms += _arms(inner) if inner.type in ("if_statement", "elif_clause") else [other]
    return arms
