"""Refuse a key that leads from an object to what all objects share."""

from collections.abc import Iterator

from tree_sitter import Node

from workbench.bugs.injection import statement_around
from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.modules import Routine
from workbench.code.syntax import LOOPS, ancestors, contains, holder, index_of, part, text, walk
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import check, exits

ROUTINES = 3
FORMS = 3
_ELEMENT = "subscript_expression"


def refused_keys(context: EditContext) -> Iterator[Candidate]:
    """At every step from an object into one of its elements, first in the functions where the write was seen."""
    sunk = [sink.routine for sink in context.sighted("key")]
    functions = dict.fromkeys(routine.named for routine in (*sunk, *context.reached))
    for function in list(functions)[:ROUTINES]:
        options = [_refusals(context, routine, step)[:FORMS] for routine, step in _steps(function)]
        for pieces in zip(*options, strict=False):  # the first form of each, then the second
            summary = "Refuse keys that lead to a prototype"
            yield candidate("guard", summary, "no key leads to a prototype", context.rank_for("key"), *pieces)


def _steps(function: Routine) -> list[tuple[Routine, Node]]:
    """In a function and its callbacks, the first step by each key."""
    found: dict[tuple[Routine, str], tuple[Routine, Node]] = {}
    for element in walk(function.body, _ELEMENT):
        routine = function.source.routine_of(element)
        if routine.named is function and _is_step(routine, element):
            found.setdefault((routine, text(index_of(element))), (routine, element))
    return list(found.values())


def _is_step(routine: Routine, element: Node) -> bool:
    """Whether code that writes elements goes on into this one: `o = o[key]`, `o[key][next]` or `merge(o[key], …)`."""
    if not flow.variables([index_of(element)]):
        return False
    written = {flow.root(one.target) for one in flow.writes([routine.named.body]) if one.target.endswith("]")}
    for write in flow.writes([routine.body]):
        if write.target in written and contains(write.value, element):
            return True
    return flow.root(flow.path(holder(element))) in written and _leads_on(routine, element)


def _leads_on(routine: Routine, element: Node) -> bool:
    """Whether it is indexed again, returned, or passed to a recursive call."""
    around = _around(element)
    if around.type == "arguments":
        return routine.named.short_name in text(part(around.parent, "function"))
    return around.type in (_ELEMENT, "return_statement") and index_of(around) != element


def _refusals(context: EditContext, routine: Routine, step: Node) -> list[Piece]:
    """The best first. A key named `constructor` is ordinary data, unless it leads to a function."""
    key = text(index_of(step))
    inherited = f"({key} === 'constructor' && typeof {text(step)} === 'function')"
    statement = statement_around(routine, _first_use(routine, step))
    if statement is None:
        return []
    ways = [way for way in exits(context, routine, statement, "Forbidden key") if way.scope != "loop"]
    # A merge leaves one key out and goes on; a walk along a path has nowhere to go.
    if _around(step).type == "arguments":
        ways.sort(key=lambda way: way.code != "continue;")
    return [check(routine, statement, f"{key} === '__proto__' || {inherited}", way) for way in ways]


def _around(element: Node) -> Node:
    assert element.parent
    return element.parent


def _first_use(routine: Routine, step: Node) -> Node:
    """Of the same element, in the same round of a loop."""
    around = next(ancestors(step, *LOOPS), routine.node)
    return next((one for one in routine.own(_ELEMENT) if contains(around, one) and text(one) == text(step)), step)
