"""Explore: best-first from the failure, one function a step."""

from collections.abc import Iterable

from msgspec.structs import replace

from workbench.bugs.signature import firing_frames
from workbench.code import flow
from workbench.code.source import short_name
from workbench.code.syntax import condition
from workbench.errors import BadInput, NotReproduced
from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import Lab
from workbench.facts.corrections import NameTrigger
from workbench.facts.exploration import Exploration, Node
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.propose.leads import Leads, Reached
from workbench.stages.recall import steered
from workbench.stages.trigger_gates import holds, judge_trigger

VISITS = 14  # more than can be probed, so that the chain is a choice
LEAST_SCORE = 15
TRACED_VARIABLES = 6  # whose writers are looked for


def explore(state: State, lab: Lab) -> State:
    exploration = state.exploration
    if not exploration.nodes:
        exploration = Exploration(nodes=(_first_node(state, lab),))
    visited = sum(node.status == "visited" for node in exploration.nodes)
    insisted = [node for node in exploration.frontier if node.proposer != "rules"]
    worthwhile = [node for node in exploration.frontier if node.score >= LEAST_SCORE and visited < VISITS]
    if worthwhile or insisted:
        return _visit(replace(state, exploration=exploration), lab, (worthwhile or insisted)[0])
    if state.failure and state.failure.kind == "data-race":
        raise NotReproduced("The chain is explored. A race is not repaired, since no run can show that it is gone.")
    if not state.reproduction:
        advice = "Give --build and --run (and --input, if you have one) to go on."
        raise NotReproduced("The chain is explored, but with nothing to run there are no values and no patch.", advice)
    if not state.job.build and lab.language(state).needs_build:
        raise BadInput("Probes and patches need the program to be built.", "Give --build, using $CC and $CFLAGS.")
    names = ", ".join(place.function for place in exploration.chain[:4])
    return replace(state, stage=Stage.CONTRAST, note=f"The trigger is {exploration.trigger}; the chain starts {names}.")


def leads_of(state: State, lab: Lab) -> Leads:
    assert state.failure
    code = lab.code(state)
    return Leads(code, state.failure, firing_frames(state.failure, code), reached(state, lab))


def with_nodes(exploration: Exploration, nodes: Iterable[Node]) -> Exploration:
    """One node stands for each function. A second lead to it adds variables, and may raise its belief."""
    known = {_key(node): node for node in exploration.nodes}
    for node in nodes:
        old = known.setdefault(_key(node), node)
        if old is not node and old.status != "pruned":
            better = node if node.score > old.score and old.status == "waiting" and old.proposer == "rules" else old
            known[_key(node)] = replace(
                better, variables=tuple(dict.fromkeys(better.variables + old.variables + node.variables))
            )
    return chained(replace(exploration, nodes=tuple(known.values())))


def chained(exploration: Exploration) -> Exploration:
    visited = sorted((node for node in exploration.nodes if node.status == "visited"), key=lambda node: -node.score)
    return replace(exploration, chain=tuple(node.place for node in visited))


def _key(node: Node) -> tuple[str, str]:
    return node.place.file, short_name(node.place.function)


def _first_node(state: State, lab: Lab) -> Node:
    assert state.failure
    if named := [one for one in state.corrections if isinstance(one, NameTrigger)]:
        return Node(
            place=named[-1].place, relation="crash", belief=1, reason="named as the trigger", proposer="engineer"
        )
    frames = firing_frames(state.failure, lab.code(state))
    outside = not frames or lab.code(state).is_harness(frames[0].file)
    if outside and state.reproduction and (sink := lab.language(state).sink(state, lab)):
        return sink
    if not frames:
        advice = "Check that --src holds the program's sources, and that a C or C++ build uses $CC and $CFLAGS."
        raise NotReproduced(f"No frame of the {state.failure.kind} lies in the tree.", advice)
    return Node(place=frames[0].place, relation="crash", belief=1, reason="the failure fires here")


def _visit(state: State, lab: Lab, node: Node) -> State:
    assert state.failure
    code, leads, exploration, kind = lab.code(state), leads_of(state, lab), state.exploration, state.failure.kind
    function = code.function(node.place)
    statement = function and function.statement_at(node.place.line)
    found: list[Node] = []
    note = (
        f"{node.place.function} {node.reason}."
        if node.relation != "crash" or node.variables
        else f"It fires at {node.place}."
    )
    if function and statement:
        variables = list(node.variables) or lab.language(state).critical_variables(code, function, statement, kind)
        if node.relation in ("allocation", "free") or kind == "memory-leak":
            variables += flow.mentioned(statement)
        if exploration.trigger is None:
            if not variables or kind in ("hang", "assertion-failure", "abort"):  # try again, with what controls it
                variables += flow.variables(map(condition, flow.controls(statement)[:3]))
            node = replace(node, gates=judge_trigger(function, statement, node.place.line, variables, kind))
        node = replace(node, variables=tuple(flow.origins(function, statement, variables, depth=1))[:12])
        traced = replace(node, variables=tuple(flow.origins(function, statement, variables)))
        found += [*leads.callers(traced, function), *leads.callees(traced, function, statement)]
        found += leads.writers(
            node,
            function,
            [name for name in traced.variables if not name.endswith("]")][:TRACED_VARIABLES]
            + [name for name in variables if name.endswith("]")][:1],
        )
        note += f" Critical: {', '.join(node.variables[:4])}." if node.variables else ""
    if exploration.trigger is None:
        outward = [one for one in found if one.relation == "caller"]
        if node.gates and not holds(node.gates) and outward and node.proposer == "rules" and not node.variables:
            note = f"{node.place} is not the trigger: nothing from the input decides it. Trying its caller."
            node, found = replace(node, belief=0.3), [replace(outward[0], belief=1, variables=())]
        else:
            text = code.source(node.place.file).line(node.place.line)
            exploration = replace(
                exploration, trigger=node.place, statement=text, variables=node.variables, gates=node.gates
            )
            found += [*leads.of_object(node), *leads.of_leak(node)]
    node = replace(node, status="visited")
    nodes = tuple(node if _key(one) == _key(node) else one for one in exploration.nodes)
    return replace(
        state, exploration=with_nodes(replace(exploration, nodes=nodes), steered(state, lab, found)), note=note
    )


def reached(state: State, lab: Lab) -> Reached:
    if not state.reproduction:
        return None
    baseline = baseline_of(state, lab)

    def functions() -> Reached:
        found: dict[str, set[str]] = {}
        for place in baseline.program.places(baseline.crash.reply.edges.tolist()).values():
            found.setdefault(place.file, set()).add(short_name(place.function))
        return found or None

    return lab.memo(("reached", baseline), functions)
