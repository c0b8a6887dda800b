"""Refuse a key that leads from an object to what all objects share."""

import contextlib
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.layout import before, replaced
from workbench.code.modules import Routine
from workbench.code.syntax import LOOPS, ancestors, condition, contains, holder, index_of, part, text
from workbench.experiment.candidate import Candidate
from workbench.experiment.sinks import statement_around
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import exits

ROUTINES = 3


def refused_keys(context: EditContext) -> Iterator[Candidate]:
    """A key named `constructor` is ordinary data, unless it leads to a function."""
    prior = context.likelihood("key")
    sunk = [one.routine.named for one in context.sighted("key")]
    for rank, named in enumerate(
        list(dict.fromkeys([*sunk, *(one.named for one in context.reached)]))[:ROUTINES] if prior else ()
    ):
        steps = {
            (routine, text(index_of(node))): node
            for routine in named.source.routines
            if routine.named is named
            for node in reversed(list(routine.own("subscript_expression")))
            if _is_step(routine, node)
        }
        for choice in range(3) if steps else ():
            with contextlib.suppress(ValueError, IndexError):
                pieces = [_refusal(context, routine, node, choice) for (routine, _), node in steps.items()]
                requirement = "no key leads to a prototype"
                yield candidate(
                    "guard",
                    "Refuse keys that lead to a prototype",
                    requirement,
                    prior * 0.8**rank * 0.95**choice,
                    *pieces,
                )


def _is_step(routine: Routine, node: Node) -> bool:
    """Whether the code goes on into the element: `o = o[key]`, `o[key][next]` or `merge(o[key], …)`."""
    around, whole = node.parent, text(holder(node))
    if not (around and flow.variables([index_of(node)]) and flow.path(holder(node))):
        return False
    written = {flow.root(one.target) for one in flow.writes([routine.named.body]) if one.target.endswith("]")}
    if around.type == "arguments":
        return flow.root(whole) in written and routine.named.short_name in text(part(around.parent, "function"))
    taken = (
        one
        for one in flow.writes([routine.body])
        if one.value and contains(one.value, node) and not one.target.endswith("]")
    )
    onward = around.type in ("subscript_expression", "return_statement") and index_of(around) != node
    return any(one.target in written for one in taken) or (onward and flow.root(whole) in written)


def _refusal(context: EditContext, routine: Routine, step: Node, choice: int) -> Piece:
    key = text(index_of(step))
    inherited = f"({key} === 'constructor' && typeof {text(step)} === 'function')"
    for check in (one for one in routine.statements if flow.leaves(one) and one.end_byte <= step.start_byte):
        if (
            not choice
            and (test := condition(check))
            and key in text(test)
            and "__proto__" in text(test)
            and contains(check.parent, step)
        ):
            return replaced(routine, test, f"{text(test)} || {inherited}")
    around = next(ancestors(step, *LOOPS), routine.node)
    first = next(
        one for one in routine.own("subscript_expression") if contains(around, one) and text(one) == text(step)
    )
    statement = statement_around(routine, first)
    if statement is None:
        raise ValueError("it is in no statement")
    # A merge leaves one key out and goes on; a walk along a path has nowhere to go.
    is_merge = step.parent is not None and step.parent.type == "arguments"
    ways = sorted(
        exits(context, routine, statement, "Forbidden key"), key=lambda one: not (is_merge and one.code == "continue;")
    )
    way = [one for one in ways if one.code != "break;"][choice]
    return before(routine, statement, context.dialect.check(f"{key} === '__proto__' || {inherited}", way.code))
