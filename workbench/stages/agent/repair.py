"""The conversation that leads a repair. Its patch meets the same gates as anyone's."""

from dataclasses import replace as changed

from msgspec.structs import replace

from workbench.code import flow
from workbench.errors import BadInput, WorkbenchError
from workbench.experiment.lab import Lab
from workbench.experiment.read import functions_named
from workbench.facts.exploration import Node
from workbench.facts.failure import Place
from workbench.facts.model import Task
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.model import tools
from workbench.model.edits import diff_from
from workbench.stages.agent import briefing, experiments
from workbench.stages.agent.loop import Conversation, Done
from workbench.stages.chain import node_named, with_node
from workbench.stages.explore import reached
from workbench.stages.transitions import Event

REQUESTS = 16
TIME_SHARE = 0.5  # of the budget, so that a slow model leaves the rules their turn
BELIEF = 0.9  # the trigger's function stays first
VARIABLES = 6
SUMMARY_CHARACTERS = 100
CAUSE_CHARACTERS = 400
NO_SPEC = "No condition that the runs bear out could be stated"


def conversation(task: Task = "patch") -> Conversation:
    """It is one conversation, whichever stage its next request is about."""
    return changed(_REPAIR, task=task)


def patch_from(state: State, lab: Lab, call: tools.Submit) -> Patch:
    summary = " ".join(call.summary.split())[:SUMMARY_CHARACTERS].rstrip(".") or "The model's patch"
    return Patch(diff=diff_from(lab.sources, call.edits), summary=summary, proposer="model", runs=state.runs)


def _opening(state: State, lab: Lab, room: int) -> list[str]:
    return [*briefing.opening(state, lab, room), *briefing.skills(state, lab, room)]


def _submit(state: State, lab: Lab, call: tools.Submit) -> Done:
    if conversation().exchanges(state)[-1].task != "patch":
        raise BadInput("The engineer wants each stage in turn.", "Submit when you are asked for the patch.")
    patch = patch_from(state, lab, call)
    if any(one.diff == patch.diff for one in state.rejected):
        raise BadInput("This patch has been rejected before.", "See its witness.")
    spec, said = _spec_for(state, lab, call, patch)
    state = replace(state, patches=(replace(patch, spec=spec), *state.patches_but(patch)))
    outcome = f"The model proposes: {patch.summary}. {said}"
    return Done(state, f"The gates will judge it. {said}", outcome, spec.place, Event.PROPOSED)


def _spec_for(state: State, lab: Lab, call: tools.Submit, patch: Patch) -> tuple[RepairSpec, str]:
    """The RepairSpec that it states, if every failing run breaks it. With a sentence on how it fared."""
    words = " ".join(call.cause.split())[:CAUSE_CHARACTERS]
    cause = f"In the model's words: {words}" if words else ""
    unstated = RepairSpec(place=_first_place(state, lab, patch), condition=NO_SPEC, checkable=False, cause=cause)
    unstated = replace(unstated, proposer="model")
    if call.spec is None:
        return unstated, "It states no RepairSpec."
    try:
        spec = experiments.spec_of(state, lab, call.spec)
    except WorkbenchError as error:
        return unstated, f"Its RepairSpec cannot be checked: {error.cause}"
    said = f"Its RepairSpec, {spec.condition} at {spec.place}, is {spec.counts}."
    return replace(spec, cause=cause or spec.cause) if spec.counts.catches_all else unstated, said


def _first_place(state: State, lab: Lab, patch: Patch) -> Place:
    for place in briefing.changed_places(lab, patch.diff):
        if function := lab.sources.code().function(place):
            return replace(place, function=function.name)
    assert state.exploration.trigger
    return state.exploration.trigger


def _follow(state: State, lab: Lab, call: tools.Follow) -> Done:
    entered = reached(state, lab) or {}
    named = functions_named(lab.sources.code(), call.function)
    function = next(
        (one for one in named if one.statements and one.short_name in entered.get(one.source.file, ())), None
    )
    if function is None:
        raise BadInput(f"The failing run entered no function named {call.function[:80]}.")
    new = Node(place=function.place(function.statements[-1]), relation="model", belief=0)
    node = node_named(state.exploration, function.name) or new
    if node.status == "pruned":
        raise BadInput(f"The engineer has pruned {function.name}.")
    used = [name for name in call.variables[:VARIABLES] if name in flow.variables_used(function)]
    variables = tuple(dict.fromkeys((*node.variables, *used)))
    node = replace(node, belief=max(node.belief, BELIEF), variables=variables, status="waiting", proposer="model")
    state = replace(state, exploration=with_node(state.exploration, replace(node, reason="was named by the model")))
    outcome = f"The model points to {function.name}."
    return Done(state, f"{function.name} is explored and probed next.", outcome, node.place, Event.NEW_LEAD)


def _ask(state: State, _: Lab, call: tools.Ask) -> Done:
    """An answer is a correction, which comes before this step."""
    result = "Nobody answered. Choose what the code and its documents suggest."
    return Done(state, result, f"The model's question got no answer: {call.question}")


_REPAIR = Conversation(
    name="repair",
    task="patch",
    speaker="The model",
    tools={
        **experiments.EXPERIMENTS,
        tools.Follow: _follow,
        tools.Ask: _ask,
        tools.Submit: _submit,
        tools.Stop: experiments.stop,
    },
    opening=_opening,
    news=briefing.evidence,
    requests=REQUESTS,
    time_share=TIME_SHARE,
)
