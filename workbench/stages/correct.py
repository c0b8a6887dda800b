"""Apply an engineer's correction: discard what it outdates, check it against the evidence, keep it as a skill."""

from collections.abc import Sequence
from typing import TypeVar, assert_never

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import short_name
from workbench.diffs import normalise
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts import corrections as told
from workbench.facts.contrast import Contrast
from workbench.facts.corrections import Correction
from workbench.facts.exploration import Exploration, Node
from workbench.facts.failure import Place
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.model.consult import chosen_model
from workbench.skills.learn import from_correction
from workbench.skills.record import parse
from workbench.stages.agent import answered
from workbench.stages.contrast import probed, with_variant
from workbench.stages.effects import effect_of
from workbench.stages.explore import chained, explore
from workbench.stages.learn import with_skills
from workbench.stages.specify import checked_spec, require_code
from workbench.stages.trace import named_trigger
from workbench.stages.verify import verify

T = TypeVar("T")
BOOST = 0.3
EARLIEST = {told.EditPatch: Stage.SPECIFY, told.AddCounterexample: Stage.SPECIFY, told.Tell: Stage.EXPLORE}


def correct(state: State, correction: Correction, lab: Lab) -> State:
    lab.start_clock()
    if isinstance(correction, told.ReviewSkill):
        return _review(state, correction)
    if isinstance(correction, told.Tell | told.Question) and not chosen_model(state):
        raise BadInput("Plain words need a model.", "Set WORKBENCH_MODEL, or correct the stage itself.")
    if isinstance(correction, told.Question):
        return answered(state, lab, correction.words)
    if state.job.fix and correction.stage is not Stage.EXPLORE:
        raise BadInput("A trace runs nothing, so only Explore can be corrected.")
    needed = EARLIEST.get(type(correction), correction.stage)
    if state.stage.position < needed.position:
        raise BadInput(f"There is nothing to correct in {correction.stage.title()} yet.", "Step on to it first.")
    # The budget is for the workbench's own search; what the engineer asks for gets a new one.
    after = replace(state, corrections=(*state.corrections, correction), problem=None, seconds=0, spent=0, rounds=0)
    after = _applied(after, correction, lab)
    approved = tuple(stage for stage in after.approved if stage.position < correction.stage.position)
    after = replace(after, approved=approved, runs=after.runs + lab.runs_in_step)
    return with_skills(after, from_correction(state, correction, after, effect_of(state, correction, after, lab)))


def _applied(state: State, correction: Correction, lab: Lab) -> State:
    match correction:
        case told.ChangeCommands(build=build, run=run, test=test):
            return _restarted(replace(state, job=replace(state.job, build=build, run=run, test=test)), "commands")
        case told.ChangeInput(data=data, name=name):
            return _restarted(replace(state, job=replace(state.job, input=data, input_name=name)), "input")
        case told.SteerNode() | told.NameVariable():
            return _steered(state, correction)
        case told.NameTrigger(place=place):
            return _with_trigger(state, lab, place)
        case told.AddInput(data=data):
            return _with_input(_back_to(Stage.CONTRAST, state), lab, data)
        case told.AddProbe():
            return _with_probe(state, lab, correction)
        case told.ChoosePair(crashing=crashing, twin=twin):
            outcomes = [_item(state.contrast.variants, index, "variant").outcome for index in (crashing, twin)]
            if outcomes != ["fails", "passes"]:
                raise BadInput("A pair is one variant that fails and one that passes.")
            shown = probed(replace(state, contrast=replace(state.contrast, crashing=crashing, twin=twin)), lab)
            return replace(shown, stage=max(state.stage, shown.stage, key=lambda stage: stage.position))
        case told.ChooseSpec(index=index):
            return _with_spec(state, replace(_item(state.specs, index, "RepairSpec"), chosen=True))
        case told.EditSpec(place=place, condition=condition):
            require_code(state, lab, place, condition)
            return _with_spec(state, checked_spec(state, lab, correction))
        case told.ChoosePatch(index=index):
            return _with_patch(state, lab, replace(_item(state.patches, index, "patch"), refusal=""))
        case told.EditPatch(diff=diff):
            edited = Patch(diff=normalise(lab.workspace.src, diff), summary="The engineer's patch", proposer="engineer")
            return _with_patch(state, lab, edited)
        case told.RejectPatch(index=index, reason=reason):
            refused = _item(state.patches, index, "patch")
            patches = (
                *(one for one in state.patches if one is not refused),
                replace(refused, refusal=reason or "rejected"),
            )
            state = replace(state, patches=patches, note=f"Rejected: {refused.summary}.")
            return replace(state, stage=Stage.LEARN if state.accepted else Stage.VERIFY if state.patch else Stage.PATCH)
        case told.AddCounterexample(data=data):
            state = _with_input(state, lab, data)
            return _with_patch(state, lab, state.patch, gates=6) if state.patch else _back_to(Stage.SPECIFY, state)
        case told.Tell(words=words):
            patches = tuple(replace(one, refusal=words) if one is state.patch else one for one in state.patches)
            state = replace(state, patches=tuple(one for one in patches if one.status == "rejected"))
            stage = min(state.stage, Stage.PATCH, key=lambda one: one.position)
            return replace(state, stage=stage, note="The model is told so from now on.")
        case told.ReviewSkill() | told.Question():
            return state
        case _:
            assert_never(correction)


def _back_to(stage: Stage, state: State) -> State:
    """Variants are facts about the program, so they outlive a correction; what was read from them does not."""
    if stage.position <= Stage.CONTRAST.position:
        state = replace(state, contrast=Contrast(variants=state.contrast.variants, batches=state.contrast.batches))
    refused = tuple(one for one in state.patches if one.refusal)
    return replace(state, stage=min(stage, state.stage, key=lambda one: one.position), specs=(), patches=refused)


def _restarted(state: State, what: str) -> State:
    note = f"Starting again with the new {what}."
    kept = tuple(one for one in state.corrections if one.stage is Stage.REPRODUCE)
    spent = tuple(replace(one, corrections=-1) for one in state.exchanges)
    fresh = State(job=state.job, reported=state.reported, corrections=kept, learned=state.learned, exchanges=spent)
    return replace(fresh, runs=state.runs, note=note)


def _steered(state: State, correction: told.SteerNode | told.NameVariable) -> State:
    exploration = state.exploration
    node = next(
        (one for one in exploration.nodes if short_name(correction.function) == short_name(one.place.function)), None
    )
    if node is None:
        raise BadInput(
            f"{correction.function} is not in the chain or on the frontier.", "Pick a function that is shown."
        )
    new: Node
    if isinstance(correction, told.NameVariable):
        if not flow.variables_in(correction.expression):
            raise BadInput(f"`{correction.expression}` names no variable.")
        variables = (correction.expression, *node.variables)
        new = replace(node, variables=variables, status="waiting", proposer="engineer")
        note = f"{correction.expression} is critical in {node.place.function}, which will be looked at again."
    elif correction.action == "prune":
        if node.place == exploration.trigger:
            raise BadInput("The trigger's function cannot be pruned.", "Name another trigger instead.")
        new, note = (
            replace(node, status="pruned", reason=correction.reason or "pruned by the engineer"),
            f"Pruned {node.place.function}.",
        )
    else:
        top = max((one.score for one in exploration.frontier), default=0)
        belief = (
            (max(top, 100) + 1 + 10 * abs(node.depth)) / 100 if correction.action == "pick" else node.belief + BOOST
        )
        new = replace(node, belief=belief, status="waiting", proposer="engineer")
        note = f"{node.place.function} now scores {new.score:.0f}."
    nodes = tuple(new if one is node else one for one in exploration.nodes)
    return replace(_back_to(Stage.EXPLORE, state), exploration=chained(replace(exploration, nodes=nodes)), note=note)


def _with_trigger(state: State, lab: Lab, place: Place) -> State:
    require_code(state, lab, place)
    if state.job.fix:
        state = named_trigger(state, lab, place)
    else:
        state = explore(replace(_back_to(Stage.EXPLORE, state), exploration=Exploration()), lab)
    objections = [gate.reason for gate in state.exploration.gates if gate.verdict == "rejected"]
    return replace(state, note=f"The trigger is now {place}. {' '.join(objections) or 'It passes the gates.'}")


def _with_input(state: State, lab: Lab, data: bytes) -> State:
    if not state.contrast.variants:
        raise BadInput("There are no variants yet.", "Take one step of Contrast first.")
    state = with_variant(state, lab, data, "engineer")
    variant = next(one for one in state.contrast.variants if one.data == data)
    said = {"fails": "fails in the same way", "passes": "passes", "other": f"fails differently: {variant.detail}"}
    return replace(state, note=f"Your input {said[variant.outcome]}.")


def _with_probe(state: State, lab: Lab, probe: told.AddProbe) -> State:
    require_code(state, lab, probe.place, probe.expression)
    if not state.contrast.variants:
        return replace(state, note=f"{probe.expression} will be probed at {probe.place}.")
    state = probed(_back_to(Stage.CONTRAST, state), lab)
    near = sorted(state.contrast.sites, key=lambda site: abs(site.place.line - probe.place.line))
    site = next(
        (one for one in near if one.place.file == probe.place.file and probe.expression in one.expressions), None
    )
    if site is None:
        cause = f"`{probe.expression}` gives no value at {probe.place}."
        raise BadInput(cause, "Use names that are in scope, on a line that one of the two runs reaches.")
    at = site.expressions.index(probe.expression)
    crashing, passing = (hits[-1].shown(at) if hits else "not reached" for hits in (site.crashing, site.passing))
    return replace(state, note=f"{probe.expression} is {crashing} in the crashing run and {passing} in the twin.")


def _with_spec(state: State, spec: RepairSpec) -> State:
    counts, variants = spec.counts, state.contrast.variants
    note = f"Your RepairSpec is {counts}."
    if through := counts.failing - counts.failing_broken:
        example = next((variants[at].data for at in spec.counterexamples if variants[at].outcome == "fails"), b"")
        note = f"Your condition lets {through} failing run{'s' * (through > 1)} through; here is one: {example[:60]!r}."
    elif counts.passing_broken:
        note += " A patch from it may refuse those passing runs."
    others = (
        replace(one, chosen=False) for one in state.specs if (one.place, one.condition) != (spec.place, spec.condition)
    )
    return replace(_back_to(Stage.PATCH, state), specs=(spec, *others), stage=Stage.PATCH, note=note)


def _with_patch(state: State, lab: Lab, patch: Patch, gates: int = 2) -> State:
    """Judge it anew, and at once as far as the quick gates go."""
    others = (one for one in state.patches if one.diff != patch.diff)
    patch = replace(patch, gates=(), confidence=None)
    state = replace(state, patches=(patch, *others), stage=Stage.VERIFY)
    for _ in range(gates):
        if state.stage is Stage.VERIFY and state.patch and state.patch.diff == patch.diff:
            state = verify(state, lab)
    return state


def _review(state: State, review: told.ReviewSkill) -> State:
    skill = next((one for one in state.learned if one.name == review.name), None)
    if skill is None:
        raise BadInput(f"This session has no skill named {review.name}.")
    if review.action == "drop":
        return replace(with_skills(state, without=skill.name), note=f"Dropped {skill.name}.")
    if review.action == "edit":
        parse(skill.name, skill.store, review.text)
        return replace(with_skills(state, replace(skill, text=review.text)), note=f"Saved {skill.name}.")
    return replace(state, note=f"Kept {skill.name}.")


def _item(items: Sequence[T], index: int, name: str) -> T:
    if not 0 <= index < len(items):
        raise BadInput(f"There is no {name} number {index + 1}.")
    return items[index]
