"""The five gates that a statement must pass to be called the trigger."""

from collections.abc import Sequence

from tree_sitter import Node

from workbench.bugs import Bug
from workbench.code import flow
from workbench.code.source import Function
from workbench.code.syntax import LOOPS, ancestors, condition, line_of, own_parts, text
from workbench.facts.contrast import Site
from workbench.facts.gates import Gate, Witness


def judge_trigger(
    function: Function, statement: Node, line: int, variables: Sequence[str], bug: Bug | None
) -> tuple[Gate, ...]:
    dataflow = _dataflow(function, statement, variables)
    return (
        dataflow,
        _control(function, statement, needed=dataflow.verdict != "passed"),
        _context(function, statement, line, bug),
        _guard(function, statement, variables),
        Gate("differential", "not run", "It needs the passing twin."),
    )


def holds(gates: Sequence[Gate]) -> bool:
    """Control dependence stands in where no data flows."""
    passed = {gate.name for gate in gates if gate.verdict == "passed"}
    return "context" in passed and bool(passed & {"dataflow", "control"})


def differential(site: Site | None, variables: Sequence[str]) -> Gate:
    if site is None or not site.crashing:
        return Gate("differential", "not run", "No probe could be placed on the trigger.")
    if not site.passing:
        return Gate("differential", "passed", "The passing twin does not reach the trigger.")
    ours, theirs = site.crashing[-1], site.passing[-1]
    for at, name in enumerate(site.expressions):
        if ours.values[at] != theirs.values[at] and set(flow.variables_in(name)) & set(variables):
            elsewhere = site.pointers[at] and ours.values[at] and theirs.values[at]
            shown = "points elsewhere" if elsewhere else f"is {theirs.shown(at)}, not {ours.shown(at)},"
            return Gate("differential", "passed", f"{name} {shown} in the passing twin.")
    return Gate("differential", "warning", "The critical variables are the same in the twin: the cause lies elsewhere.")


def _dataflow(function: Function, statement: Node, variables: Sequence[str]) -> Gate:
    feeding = flow.origins(function, statement, flow.mentioned(statement))
    roots = {flow.root(name) for name in feeding}
    name = next((one for one in variables if one in feeding or flow.root(one) in roots), "")
    if not name:
        return Gate("dataflow", "rejected", "No critical variable reaches this statement.")
    earlier = [
        one for one in flow.writes_in(function) if one.target == name and one.node.start_byte < statement.start_byte
    ]
    origin = f"line {line_of(earlier[-1].node)}" if earlier else "outside the function"
    witness = _witness(function, earlier[-1].node if earlier else statement)
    return Gate("dataflow", "passed", f"{name} comes from {origin} and reaches the statement.", witness)


def _control(function: Function, statement: Node, *, needed: bool) -> Gate:
    controls = [one for one in flow.controls(statement) if flow.variables([condition(one)])]
    if not controls:
        return Gate("control", "rejected" if needed else "not run", "No condition controls it.")
    return Gate("control", "passed", f"It depends on {text(condition(controls[0]))}.", _witness(function, controls[0]))


def _context(function: Function, statement: Node, line: int, bug: Bug | None) -> Gate:
    last = max(one.end_point[0] + 1 for one in own_parts(statement) or [statement])
    is_exact = bug is None or bug.has_own_line
    if is_exact and not line_of(statement) <= line <= last:
        return Gate("context", "rejected", f"Line {line} holds no statement of {function.name}.")
    loop = statement if statement.type in LOOPS else next(ancestors(statement, *LOOPS), None)
    if loop:
        return Gate("context", "passed", f"It lies in the loop at line {line_of(loop)}.", _witness(function, loop))
    if bug and bug.never_ends:
        return Gate("context", "rejected", "A hang needs a loop, and this statement is in none.")
    return Gate("context", "passed", f"It lies in the body of {function.name}.")


def _guard(function: Function, statement: Node, variables: Sequence[str]) -> Gate:
    for check in flow.controls(statement):
        if check != statement and set(flow.variables([condition(check)])) & set(variables):
            reason = f"The check at line {line_of(check)} looks at the same variables, yet does not protect it."
            return Gate("guard", "warning", reason, _witness(function, check))
    return Gate("guard", "passed", "No check in this function protects it.")


def _witness(function: Function, node: Node) -> Witness:
    return Witness(happened=f"{function.place(node)}: {function.source.line(line_of(node))}")
