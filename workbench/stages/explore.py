"""Explore: best-first from the failure, one function a step.

From a function it goes to callers, to callees that return or change a critical value, to the allocation and the free,
and to the writers of a critical field. Only functions that the failing run entered count, which also settles function
pointers and virtual calls.
"""

from collections.abc import Sequence

import tree_sitter
from msgspec.structs import replace

from workbench.bugs import Bug, bug_of
from workbench.bugs.injection import DOES
from workbench.code import flow
from workbench.code.source import Function, short_name
from workbench.code.syntax import condition, line_of
from workbench.errors import BadInput, NotReproduced
from workbench.experiment import sinks
from workbench.experiment.lab import Lab
from workbench.experiment.subject import Subject
from workbench.facts.corrections import NameTrigger
from workbench.facts.exploration import Exploration, Node
from workbench.facts.gates import objections_of
from workbench.facts.state import State
from workbench.propose.leads import Leads, Reached
from workbench.stages.chain import FOLLOWED_VARIABLES, with_leads, with_node
from workbench.stages.recall import steered
from workbench.stages.transitions import Event, Step
from workbench.stages.trigger_gates import holds, judge_trigger
from workbench.stages.values import code_of, subject_of

VISITS = 14  # more than can be probed, so that the chain is a choice
LEAST_SCORE = 15
SHOWN_NAMES = 4
SHOWN_VARIABLES = 3
TRACED_VARIABLES = 6  # whose writers are looked for
CONTROLS = 3  # the nearest conditions around a statement
PASSED_OVER_BELIEF = 0.3  # in a function whose statement has failed the trigger's gates
_ROLES = {
    "crash": "is used by the statement that fails,",
    "caller": "is handed on",
    "callee": "is handed back",
    "writer": "takes part in the write",
    "allocation": "takes part in the allocation",
    "free": "takes part in the free",
}


def explore(state: State, lab: Lab) -> Step:
    if not state.exploration.nodes:
        state = replace(state, exploration=Exploration(nodes=(_first_node(state, lab),)))
    if node := _next_node(state.exploration):
        return _visit(state, lab, node)
    if _bug(state, lab).failure.kind == "data-race":
        raise NotReproduced("The chain is explored. A race is not repaired, since no run can show that it is gone.")
    if not state.reproduction:
        advice = "Give --build and --run (and --input, if you have one) to go on."
        raise NotReproduced("The chain is explored, but with nothing to run there are no values and no patch.", advice)
    if lab.language.needs_build and not state.job.build:
        raise BadInput("Probes and patches need the program to be built.", "Give --build, using $CC and $CFLAGS.")
    names = ", ".join(place.function for place in state.exploration.chain[:SHOWN_NAMES])
    return Step(state, f"The trigger is {state.exploration.trigger}; the chain starts {names}.", Event.EXPLORED)


def explored_from_frames(state: State, lab: Lab) -> State:
    """As far as the report and the code go, for a failure that did not reproduce."""
    if not (state.reported and state.reported.own_frames):
        return state
    state = replace(state, exploration=Exploration(nodes=(_first_node(state, lab),)))
    while node := _next_node(state.exploration):
        state = _visit(state, lab, node).state
    return state


def leads_of(state: State, lab: Lab) -> Leads:
    bug = _bug(state, lab)
    return Leads(bug.code, bug.failure, bug.firing_frames(bug.failure), reached(state, lab), _blocks(state, lab))


def reached(state: State, lab: Lab) -> Reached:
    """The functions that the failing run entered, by file. None if no run has shown that."""
    if not state.reproduction:
        return None
    found: dict[str, set[str]] = {}
    for place in subject_of(state, lab).reach:
        found.setdefault(place.file, set()).add(short_name(place.function))
    return found or None


def _blocks(state: State, lab: Lab) -> set[tuple[str, int]]:
    """The file and first line of each block that the failing run entered."""
    if not state.reproduction:
        return set()
    return {(place.file, place.line) for place in subject_of(state, lab).reach}


def _bug(state: State, lab: Lab) -> Bug:
    assert state.failure
    return bug_of(state.failure, code_of(state, lab))


def _next_node(exploration: Exploration) -> Node | None:
    """One that the engineer, a model or the probes have pointed to is visited, whatever its score."""
    has_room = len(exploration.visited) < VISITS
    for node in exploration.frontier:
        if node.proposer != "rules" or (has_room and node.score >= LEAST_SCORE):
            return node
    return None


def _first_node(state: State, lab: Lab) -> Node:
    if named := state.corrected_by(NameTrigger):
        place = named[-1].place
        return Node(place=place, relation="crash", belief=1, reason="named as the trigger", proposer="engineer")
    bug = _bug(state, lab)
    is_in_harness = bug.place is None or bug.code.is_harness(bug.place.file)
    if is_in_harness and state.reproduction and (sink := _sink(subject_of(state, lab))):
        return sink
    if bug.place is None:
        advice = "Check that --src holds the program's sources, that git does not ignore them, "
        advice += "and that a C or C++ build uses $CC and $CFLAGS."
        raise NotReproduced(f"No frame of the {bug.failure.kind} lies in the tree.", advice)
    return Node(place=bug.place, relation="crash", belief=1, reason="the failure fires here")


def _sink(subject: Subject) -> Node | None:
    """Where a failure fires, if no frame of it lies outside the harness."""
    subject.log.progress("Following the input's data")
    if sighted := sinks.sightings(subject):
        sink = sighted[0]
        return Node(
            place=sink.routine.place(sink.statement),
            relation="crash",
            belief=1,
            reason=DOES[sink.weakness],
            variables=tuple(flow.variables([sink.operand])),
            weakness=sink.weakness,
            harmful="" if sink.weakness == "path" else sink.harmful,
        )
    for place in reversed(subject.reach):
        if subject.code.function(place) and not subject.code.is_harness(place.file):
            return Node(place=place, relation="crash", belief=1, reason="is the last that the run entered")
    return None


def _visit(state: State, lab: Lab, node: Node) -> Step:
    is_fresh_crash = node.relation == "crash" and not node.variables
    note = f"It fires at {node.place}." if is_fresh_crash else f"{node.place.function} {node.reason}."
    node, found = _examined(state, lab, node)
    if node.critical:
        note += f" Critical: {', '.join(dict(node.critical))}."
    exploration = state.exploration
    if exploration.trigger is None:
        callers = [one for one in found if one.relation == "caller"]
        if callers and node.gates and not holds(node.gates) and node.proposer == "rules":
            note = f"{node.place} is not the trigger. {objections_of(node.gates)} Trying its caller."
            node = replace(node, belief=PASSED_OVER_BELIEF)
            found = [replace(callers[0], belief=1, variables=())]
        else:
            exploration = _with_trigger(state, lab, node)
            leads = leads_of(state, lab)
            found += [*leads.of_object(node), *leads.of_leak(node)]
    exploration = with_node(exploration, replace(node, status="visited"))
    return Step(replace(state, exploration=with_leads(exploration, steered(state, lab, found))), note)


def _with_trigger(state: State, lab: Lab, node: Node) -> Exploration:
    statement = code_of(state, lab).source(node.place.file).line(node.place.line)
    return replace(
        state.exploration, trigger=node.place, statement=statement, variables=node.variables, gates=node.gates
    )


def _examined(state: State, lab: Lab, node: Node) -> tuple[Node, list[Node]]:
    """The node with its critical variables, and the leads from it."""
    located = code_of(state, lab).statement(node.place)
    if not located:
        return node, []
    function, statement = located
    variables = _critical(state, lab, node, function, statement)
    if state.exploration.trigger is None:
        node = replace(node, gates=judge_trigger(function, statement, node.place.line, variables, _bug(state, lab)))
    followed = tuple(flow.origins(function, statement, variables, depth=1))[:FOLLOWED_VARIABLES]
    node = replace(node, variables=followed, critical=_with_reasons(node, function, statement, followed))
    traced = replace(node, variables=tuple(flow.origins(function, statement, variables)))
    whole = [name for name in traced.variables if not name.endswith("]")][:TRACED_VARIABLES]
    element = [name for name in variables if name.endswith("]")][:1]
    leads = leads_of(state, lab)
    found = [*leads.callers(traced, function), *leads.callees(traced, function, statement)]
    return node, [*found, *leads.writers(node, function, whole + element)]


def _critical(state: State, lab: Lab, node: Node, function: Function, statement: tree_sitter.Node) -> list[str]:
    bug = _bug(state, lab)
    variables = list(node.variables) or lab.language.critical_variables(bug.code, function, statement, bug.failure.kind)
    if node.relation in ("allocation", "free") or bug.shows_as_leak:
        variables += flow.mentioned(statement)
    if state.exploration.trigger is None and (bug.is_decided_by_control or not variables):
        variables += flow.variables(map(condition, flow.controls(statement)[:CONTROLS]))
    return variables


def _with_reasons(
    node: Node, function: Function, statement: tree_sitter.Node, variables: Sequence[str]
) -> tuple[tuple[str, str], ...]:
    """The few variables to show. An object is left out where one of its fields, further up the list, says more."""
    shown = [name for at, name in enumerate(variables) if name not in map(flow.owner, variables[:at])]
    return tuple((name, _reason(node, function, statement, name, shown)) for name in shown[:SHOWN_VARIABLES])


def _reason(node: Node, function: Function, statement: tree_sitter.Node, name: str, others: list[str]) -> str:
    line = line_of(statement)
    if name in flow.mentioned(statement):
        return f"{_ROLES.get(node.relation, 'is used')} at line {line}"
    for write in reversed(flow.writes_in(function)):
        if write.target in others and write.target != name and name in flow.variables([write.value]):
            return f"flows into {write.target} at line {line_of(write.node)}"
    if name in flow.variables(map(condition, flow.controls(statement))):
        return f"decides whether line {line} runs"
    return f"is named by the {node.proposer}" if node.proposer != "rules" else f"is shared with {node.parent}"
