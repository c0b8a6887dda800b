"""The ways to give up at a statement, as the code around it does."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.layout import before
from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, ancestors, body_of, children, line_of, part, text, walk
from workbench.propose.managed import errors
from workbench.propose.managed.context import EditContext, has_room
from workbench.propose.managed.expected import expected_exits, forbids_errors
from workbench.propose.reasons import Exit, Fit, best_first, onward_exits

EXITS = 5
_FAILING_VALUE = r"""(None|False|null|undefined|false|-1|nil|''|""|\[\]|\{\})"""
_FAILING_RETURN = re.compile(rf"return\s*({_FAILING_VALUE}(,\s*{_FAILING_VALUE})*)?;?")
_GO_ZEROS = {
    r"(\*|\[\]|map\[|func|chan|interface).*|any": "nil",
    r"(u?int|float)\d*|byte|rune": "0",
    "string": '""',
    "bool": "false",
}


def exits(context: EditContext, routine: Routine, statement: Node, message: str) -> list[Exit]:
    """The best first. There are none where a check has no room."""
    if not has_room(routine, statement):
        return []
    dialect = context.dialect
    literal = dialect.literal(message)
    found = [
        *expected_exits(context.script, routine, literal),
        *errors.of_the_function(routine, statement, literal),
        *_returns(routine, statement, literal),
        *errors.of_the_file(routine, statement, literal),
        *onward_exits(statement, dialect.end),
    ]
    if dialect.raising:
        found += errors.of_the_package(context.tree, routine.source, literal)
        found.append(Exit(dialect.raising.format(literal), Fit.POSSIBLE))
    if forbids_errors(context.script):
        found = [way for way in found if not raises(way)]
    return best_first(found)[:EXITS]


def complaints(context: EditContext, routine: Routine, statement: Node, message: str) -> list[Exit]:
    """The exits for a limit or an error. One that says nothing passes a cut-off result off as a whole one."""
    ways = (way for way in exits(context, routine, statement, message) if not way.is_silent)
    return best_first(map(_worse_if_silent, ways))


def check(routine: Routine, statement: Node, broken: str, way: Exit) -> Piece:
    """Before the statement, give up in this way if `broken` is true."""
    return before(routine, statement, routine.source.dialect.check(broken, way.code))


def raises(way: Exit) -> bool:
    return way.code.startswith(("raise ", "throw "))


def _worse_if_silent(way: Exit) -> Exit:
    if raises(way) or "errors.New(" in way.code:
        return way
    return replace(way, fit=way.fit.worse())


def _returns(routine: Routine, statement: Node, literal: str) -> Iterator[Exit]:
    dialect = routine.source.dialect
    results = _go_results(routine)
    if results[-1:] == ["error"]:
        values = [*map(_go_zero, results[:-1]), f"errors.New({literal.lower()})"]
        yield Exit(f"return {', '.join(values)}", Fit.USUAL)
        return
    own = sorted(routine.own("return_statement"), key=lambda one: abs(line_of(one) - line_of(statement)))
    for leaving in own:
        if _FAILING_RETURN.fullmatch(text(leaving)) or _is_refusal(routine, leaving):
            yield Exit(text(leaving).removesuffix(";") + dialect.end, Fit.USUAL)
    if not any(map(children, own)):
        yield Exit(f"return{dialect.end}", Fit.POSSIBLE, is_silent=True)
    elif not dialect.compiled:
        yield Exit(f"return {dialect.null}{dialect.end}", Fit.DOUBTFUL, is_silent=True)


def _is_refusal(routine: Routine, leaving: Node) -> bool:
    """Whether a check at the function's top level returns a constant here, such as an error's text or code."""
    around = next(ancestors(leaving, "if_statement"), leaving)
    if around not in body_of(routine.body) or not flow.leaves(around):
        return False
    names = map(flow.root, flow.variables(children(leaving)))
    return routine.visible(leaving).isdisjoint(names) and not any(walk(leaving, *CALLS))


def _go_results(routine: Routine) -> list[str]:
    """The type of each result of a Go function. One declaration may name several."""
    result = part(routine.node, "result")
    if result is None or result.type != "parameter_list":
        return [text(result)]
    kinds = []
    for declared in children(result):
        count = max(1, len(declared.children_by_field_name("name")))
        kinds += [text(part(declared, "type"))] * count
    return kinds


def _go_zero(kind: str) -> str:
    for pattern, zero in _GO_ZEROS.items():
        if re.fullmatch(pattern, kind):
            return zero
    return f"*new({kind})"
