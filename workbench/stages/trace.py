"""Explore with a fix in place of a failure: best-first from what the fix constrains, one function a step.

What the fix checks, sets, frees, moves or widens gives the critical variables, each with a concern: a bound, a width,
null, a lifetime, a leak or a depth. Each statement that uses one gets a fit for that concern, less if it is far from
the fix or already guarded. The best that passes the gates is the trigger.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import Function
from workbench.diffs import changed_lines
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.places import statement_before
from workbench.facts.exploration import DEPTH_COST, Exploration, Node
from workbench.facts.failure import Place
from workbench.facts.gates import Gate
from workbench.facts.state import State
from workbench.propose.constraints import Constraint, constraints
from workbench.propose.dangers import best_sink
from workbench.propose.routes import routes
from workbench.stages.chain import node_named
from workbench.stages.transitions import Event, Step
from workbench.stages.trigger_gates import holds, judge_trigger

VISITS = 40
LEAST_SCORE = 15


def trace(state: State, lab: Lab) -> Step:
    exploration = state.exploration
    if not exploration.nodes:
        return _read_fix(state, lab)
    visited = exploration.visited
    # A function's statements fit no better than it is believed, so one that scores less cannot hold the trigger.
    least = max([LEAST_SCORE, *map(_worth, visited)]) if len(visited) < VISITS else float("inf")
    if node := next((one for one in exploration.frontier if one.score > least or one.proposer != "rules"), None):
        return _visit(state, lab, node)
    best = max((node for node in visited if node.sink), key=_worth, default=None)
    if not best:
        note = "No statement that the fix's variables reach passes the gates."
        return Step(replace(state, exploration=Exploration(nodes=exploration.nodes)), note, Event.TRACED)
    return _concluded(state, lab, best)


def named_trigger(state: State, lab: Lab, place: Place) -> Step:
    function, statement = statement_before(lab.sources.code(), place)
    place = Place(place.file, place.line, function.name)
    node = node_named(state.exploration, function.name) or Node(place=place, relation="engineer")
    variables = node.variables or tuple(flow.mentioned(statement))
    return _concluded(state, lab, replace(node, sink=place, gates=_gates(state, lab, function, place, variables)))


def _read_fix(state: State, lab: Lab) -> Step:
    found = sorted(_constraints(state, lab), key=lambda one: -one.weight)
    if not found:
        raise BadInput("The fix constrains no variable in a function outside the tests, so there is nothing to trace.")
    nodes = map(_node, found)
    note = f"The fix {found[0].reason} in {found[0].function.name}."
    return Step(replace(state, exploration=_with_nodes((), nodes)), note, Event.NEW_LEAD)


def _constraints(state: State, lab: Lab) -> list[Constraint]:
    code = lab.sources.code()
    files = lab.sources.changes(state.job.fix or b"")
    own = [(file, new) for file, new in files.items() if new and file in code.files and not code.is_harness(file)]
    return lab.kept(
        "constraints",
        lambda: [one for file, new in own for one in constraints(code, code.source(file), code.parsed(file, new))],
    )


def _node(constraint: Constraint) -> Node:
    return Node(
        place=Place(constraint.function.source.file, constraint.line, constraint.function.name),
        relation="fix",
        belief=constraint.weight,
        reason=f"is where the fix {constraint.reason}",
        variables=constraint.variables,
        concern=constraint.concern,
    )


def _visit(state: State, lab: Lab, node: Node) -> Step:
    code = lab.sources.code()
    function = code.function(node.place)
    seen = replace(node, status="visited", proposer="rules")
    found: list[Node] = []
    if function:
        for view in _views(state, lab, node, function):
            found += routes(code, view, function)
            seen = _with_better_sink(state, lab, seen, view, function)
    nodes = tuple(seen if one is node else one for one in state.exploration.nodes)
    return Step(replace(state, exploration=_with_nodes(nodes, found)), f"{node.place.function} {seen.reason}.")


def _views(state: State, lab: Lab, node: Node, function: Function) -> list[Node]:
    """A function that the fix changes is looked at for each thing that the fix constrains in it."""
    if node.relation != "fix" or node.proposer != "rules":
        return [node]
    return [_node(one) for one in _constraints(state, lab) if one.function is function]


def _with_better_sink(state: State, lab: Lab, node: Node, view: Node, function: Function) -> Node:
    sink = best_sink(lab.sources.code(), function, view, _changed(state, lab, function))
    if not sink:
        return node
    fit = sink.fit * view.belief / node.belief
    place = function.place(sink.statement)
    gates = _gates(state, lab, function, place, sink.variables)
    if fit <= node.fit or not holds(gates):
        return node
    reason = f"{view.reason}, and {sink.reason} at line {place.line}"
    return replace(node, sink=place, fit=fit, gates=gates, variables=sink.variables, reason=reason)


def _with_nodes(old: Iterable[Node], found: Iterable[Node]) -> Exploration:
    """A function is looked at for the fix's own lines, and again for each concern that a route brings to it."""
    known: dict[object, Node] = {}
    for node in (*old, *found):
        key = node.place.file, node.place.function, node.relation == "fix" or node.concern
        if (first := known.setdefault(key, node)).status == "waiting" and node.score > first.score:
            known[key] = node
    return Exploration(nodes=tuple(known.values()))


def _gates(state: State, lab: Lab, function: Function, place: Place, variables: tuple[str, ...]) -> tuple[Gate, ...]:
    statement = function.statement_from(place.line)
    assert statement
    gates = judge_trigger(function, statement, place.line, variables, None)[:-1]
    if place.line in _changed(state, lab, function):
        return *gates, Gate("differential", "passed", "The fix changes this statement, or what comes just before it.")
    return *gates, Gate("differential", "warning", "The fix leaves this statement alone; only its values change.")


def _changed(state: State, lab: Lab, function: Function) -> set[int]:
    old = function.source
    new = lab.sources.changes(state.job.fix or b"").get(old.file)
    return lab.kept(("changed", old.file), lambda: changed_lines(old.data, new)[0] if new else set())


def _worth(node: Node) -> float:
    return 100 * node.belief * node.fit - DEPTH_COST * abs(node.depth)


def _concluded(state: State, lab: Lab, best: Node) -> Step:
    """The chain runs from the trigger back to the fix."""
    assert best.sink
    by_name = {one.place.function: one for one in reversed(state.exploration.nodes)}
    chain = [best.sink]
    node = best
    while node.parent in by_name and len(chain) <= len(by_name):
        node = by_name[node.parent]
        chain.append(node.place)
    exploration = replace(
        state.exploration,
        trigger=best.sink,
        statement=lab.sources.code().source(best.sink.file).line(best.sink.line),
        variables=best.variables,
        gates=best.gates,
        chain=tuple(chain),
    )
    note = f"The trigger is {best.sink}: {best.place.function} {best.reason}. Nothing was run to confirm it."
    return Step(replace(state, exploration=exploration), note, Event.TRACED)
