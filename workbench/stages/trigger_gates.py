"""The five gates that a statement must pass to be called the trigger."""

from collections.abc import Sequence

from tree_sitter import Node

from workbench.bugs import Bug
from workbench.code import flow
from workbench.code.source import Function
from workbench.code.syntax import LOOPS, ancestors, condition, line_of, lines_of, own_parts, text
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
    crashing = site.crashing[-1]
    twin = site.passing[-1]
    for at, name in enumerate(site.expressions):
        if crashing.values[at] == twin.values[at] or set(variables).isdisjoint(flow.variables_in(name)):
            continue
        if site.pointers[at] and crashing.values[at] and twin.values[at]:
            return Gate("differential", "passed", f"{name} points elsewhere in the passing twin.")
        reason = f"{name} is {twin.shown(at)}, not {crashing.shown(at)}, in the passing twin."
        return Gate("differential", "passed", reason)
    return Gate("differential", "warning", "The critical variables are the same in the twin: the cause lies elsewhere.")


def _dataflow(function: Function, statement: Node, variables: Sequence[str]) -> Gate:
    feeding = flow.origins(function, statement, flow.mentioned(statement))
    roots = set(map(flow.root, feeding))
    name = next((one for one in variables if flow.root(one) in roots), "")
    if not name:
        return Gate("dataflow", "rejected", "No critical variable reaches this statement.")
    write = _last_write(function, name, statement)
    origin = f"line {line_of(write)}" if write else "outside the function"
    witness = _witness(function, write or statement)
    return Gate("dataflow", "passed", f"{name} comes from {origin} and reaches the statement.", witness)


def _last_write(function: Function, name: str, before: Node) -> Node | None:
    for write in reversed(flow.writes_in(function)):
        if write.target == name and write.node.start_byte < before.start_byte:
            return write.node
    return None


def _control(function: Function, statement: Node, *, needed: bool) -> Gate:
    controls = [one for one in flow.controls(statement) if flow.variables([condition(one)])]
    if not controls:
        return Gate("control", "rejected" if needed else "not run", "No condition controls it.")
    return Gate("control", "passed", f"It depends on {text(condition(controls[0]))}.", _witness(function, controls[0]))


def _context(function: Function, statement: Node, line: int, bug: Bug | None) -> Gate:
    is_exact = bug is None or bug.has_own_line
    if is_exact and line not in _own_lines(statement):
        return Gate("context", "rejected", f"Line {line} holds no statement of {function.name}.")
    loop = statement if statement.type in LOOPS else next(ancestors(statement, *LOOPS), None)
    if loop:
        return Gate("context", "passed", f"It lies in the loop at line {line_of(loop)}.", _witness(function, loop))
    if bug and bug.never_ends:
        return Gate("context", "rejected", "A hang needs a loop, and this statement is in none.")
    return Gate("context", "passed", f"It lies in the body of {function.name}.")


def _own_lines(statement: Node) -> range:
    """Without those of the statements inside it."""
    parts = own_parts(statement) or [statement]
    return range(line_of(statement), max(lines_of(part).stop for part in parts))


def _guard(function: Function, statement: Node, variables: Sequence[str]) -> Gate:
    for check in flow.controls(statement):
        if check != statement and set(flow.variables([condition(check)])) & set(variables):
            reason = f"The check at line {line_of(check)} looks at the same variables, yet does not protect it."
            return Gate("guard", "warning", reason, _witness(function, check))
    return Gate("guard", "passed", "No check in this function protects it.")


def _witness(function: Function, node: Node) -> Witness:
    return Witness(happened=f"{function.place(node)}: {function.source.line(line_of(node))}")
