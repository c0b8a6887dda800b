"""Apply an engineer's correction: discard what it outdates, check it against the evidence, keep it as a skill."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from workbench.code import flow
from workbench.errors import BadInput
from workbench.experiment.expectation import expectation_for, result_with
from workbench.experiment.lab import Lab
from workbench.experiment.places import statement_before
from workbench.experiment.probe import probe, require_reading
from workbench.experiment.run import run
from workbench.facts import corrections as told
from workbench.facts.case import Expectation
from workbench.facts.contrast import Contrast, inputs_of
from workbench.facts.corrections import Correction
from workbench.facts.exploration import DEPTH_COST, Exploration, Node
from workbench.facts.gates import PATCH_GATES, objections_of
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.skills.record import parse
from workbench.stages import rounds
from workbench.stages.agent import answered, interrupted, with_edited_call
from workbench.stages.chain import node_named, with_node
from workbench.stages.consult import chosen_model
from workbench.stages.contrast import probed, with_variant
from workbench.stages.explore import explore
from workbench.stages.learn import with_skills
from workbench.stages.naming import summary_of
from workbench.stages.specify import checked, without
from workbench.stages.teaching.effects import effect_of
from workbench.stages.teaching.skills import from_correction
from workbench.stages.trace import named_trigger
from workbench.stages.transitions import Event, Step, back_to, taken
from workbench.stages.values import code_of, subject_of
from workbench.stages.verify import delivered, verify
from workbench.wording import counted

T = TypeVar("T")
BOOST = 0.3
SHOWN_BYTES = 60
# How far a correction is judged before it returns. The rest are steps.
QUICK_GATES = PATCH_GATES.index("reported input") + 1
INPUT_GATES = PATCH_GATES.index("safe inputs") + 1
# These can be made before their own stage.
_EARLIEST = {
    told.EditPatch: Stage.SPECIFY,
    told.AddCounterexample: Stage.SPECIFY,
    told.Tell: Stage.EXPLORE,
    told.EditCall: Stage.EXPLORE,
    told.Expect: Stage.SPECIFY,
}
# These are about the reported failure, and so end a further round.
_OF_THE_WHOLE = (told.EditPatch, told.AddCounterexample, told.Expect, told.Tell)


def correct(state: State, correction: Correction, lab: Lab) -> State:
    lab.clock.start()
    if isinstance(correction, told.ReviewSkill):
        return _review(state, correction)
    if isinstance(correction, told.Tell | told.Question) and not chosen_model(state):
        raise BadInput("Plain words need a model.", "Set WORKBENCH_MODEL, or correct the stage itself.")
    if isinstance(correction, told.Question):
        return answered(state, lab, correction.words)
    if state.aside and isinstance(correction, _OF_THE_WHOLE):
        state = taken(rounds.given_up(state, ""))
    _check_is_due(state, correction)
    # The budget is for the workbench's own search. What the engineer asks for gets a new one.
    after = replace(state, corrections=(*state.corrections, correction), problem=None, seconds=0, spent=0, rounds=0)
    after = taken(_CORRECTIONS[type(correction)](interrupted(after), lab, correction))
    approved = tuple(stage for stage in after.approved if stage.position < correction.stage.position)
    after = replace(after, approved=approved, runs=after.runs + lab.clock.runs)
    if isinstance(correction, told.EditPatch) and correction.is_saved:
        return after
    return with_skills(after, from_correction(state, correction, after, effect_of(state, correction, after)))


def _check_is_due(state: State, correction: Correction) -> None:
    if state.job.fix and correction.stage is not Stage.EXPLORE:
        raise BadInput("A trace runs nothing, so only Explore can be corrected.")
    if state.stage.position < _EARLIEST.get(type(correction), correction.stage).position:
        raise BadInput(f"There is nothing to correct in {correction.stage.title()} yet.", "Step on to it first.")


def _outdated_from(stage: Stage, state: State) -> State:
    """Variants are facts about the program, so they outlive a correction. What was read from them does not."""
    if stage.position <= Stage.CONTRAST.position:
        state = replace(state, contrast=Contrast(variants=state.contrast.variants, batches=state.contrast.batches))
    refused = tuple(one for one in state.patches if one.refusal)
    return back_to(stage, replace(state, specs=(), patches=refused))


def _item(items: Sequence[T], index: int, name: str) -> T:
    if not 0 <= index < len(items):
        raise BadInput(f"There is no {name} number {index + 1}.")
    return items[index]


# Reproduce


def _change_commands(state: State, _: Lab, change: told.ChangeCommands) -> Step:
    job = replace(state.job, build=change.build, run=change.run, test=change.test, expect=change.expect, other_runs=())
    return Step(_restarted(replace(state, job=job)), "Starting again with the new commands.")


def _change_input(state: State, _: Lab, change: told.ChangeInput) -> Step:
    job = replace(state.job, input=change.data, input_name=change.name)
    return Step(_restarted(replace(state, job=job)), "Starting again with the new input.")


def _restarted(state: State) -> State:
    return State(
        job=state.job,
        reported=state.reported,
        corrections=tuple(one for one in state.corrections if one.stage is Stage.REPRODUCE),
        learned=state.learned,
        exchanges=tuple(replace(one, corrections=-1) for one in state.exchanges),  # they still count for the caps
        runs=state.runs,
    )


# Explore


def _steer(state: State, _: Lab, steer: told.SteerNode) -> Step:
    node = _node(state, steer.function)
    if steer.action == "prune":
        if node.place == state.exploration.trigger:
            raise BadInput("The trigger's function cannot be pruned.", "Name another trigger instead.")
        pruned = replace(node, status="pruned", reason=steer.reason or "pruned by the engineer")
        return _explored_again(state, pruned, f"Pruned {node.place.function}.")
    belief = node.belief + BOOST
    if steer.action == "pick":
        top = max([100, *(one.score for one in state.exploration.frontier)])
        belief = (top + 1 + DEPTH_COST * abs(node.depth)) / 100
    node = replace(node, belief=belief, status="waiting", proposer="engineer")
    return _explored_again(state, node, f"{node.place.function} now scores {node.score:.0f}.")


def _name_variable(state: State, _: Lab, named: told.NameVariable) -> Step:
    node = _node(state, named.function)
    if not flow.variables_in(named.expression):
        raise BadInput(f"`{named.expression}` names no variable.")
    node = replace(node, variables=(named.expression, *node.variables), status="waiting", proposer="engineer")
    note = f"{named.expression} is critical in {node.place.function}, which will be looked at again."
    return _explored_again(state, node, note)


def _name_trigger(state: State, lab: Lab, named: told.NameTrigger) -> Step:
    statement_before(code_of(state, lab), named.place)
    if state.job.fix:
        step = named_trigger(state, lab, named.place)
    else:
        step = explore(replace(_outdated_from(Stage.EXPLORE, state), exploration=Exploration()), lab)
    objections = objections_of(step.state.exploration.gates)
    return step._replace(note=f"The trigger is now {named.place}. {objections or 'It passes the gates.'}")


def _node(state: State, function: str) -> Node:
    node = node_named(state.exploration, function)
    if node is None:
        raise BadInput(f"{function} is not in the chain or on the frontier.", "Pick a function that is shown.")
    return node


def _explored_again(state: State, node: Node, note: str) -> Step:
    return Step(replace(_outdated_from(Stage.EXPLORE, state), exploration=with_node(state.exploration, node)), note)


# Contrast


def _add_input(state: State, lab: Lab, added: told.AddInput) -> Step:
    return _with_input(_outdated_from(Stage.CONTRAST, state), lab, added.data)


def _with_input(state: State, lab: Lab, data: bytes) -> Step:
    if not state.contrast.variants:
        raise BadInput("There are no variants yet.", "Take one step of Contrast first.")
    state = with_variant(state, lab, data, "engineer")
    variant = state.contrast.variants[state.contrast.inputs.index(data)]
    said = {"fails": "fails in the same way", "passes": "passes", "other": f"fails differently: {variant.detail}"}
    return Step(state, f"Your input {said[variant.outcome]}.")


def _add_probe(state: State, lab: Lab, added: told.AddProbe) -> Step:
    """It only looks, so it discards nothing."""
    if not state.contrast.batches:
        require_reading(code_of(state, lab), added.place, added.expression)
        return Step(state, f"{added.expression} will be probed at {added.place}.")
    if not state.contrast.sites:
        state = taken(probed(state, lab))
    site = probe(subject_of(state, lab), added.place, added.expression, state.contrast)
    crashing, passing = site.last(0)
    note = f"{added.expression} is {crashing} in the crashing run and {passing} in the twin."
    return Step(replace(state, contrast=state.contrast.with_site(site)), note)


def _choose_pair(state: State, lab: Lab, pair: told.ChoosePair) -> Step:
    outcomes = [_item(state.contrast.variants, index, "variant").outcome for index in (pair.crashing, pair.twin)]
    if outcomes != ["fails", "passes"]:
        raise BadInput("A pair is one variant that fails and one that passes.")
    step = probed(replace(state, contrast=replace(state.contrast, crashing=pair.crashing, twin=pair.twin)), lab)
    return step if state.stage is Stage.CONTRAST else Step(step.state, step.note)


# Specify


def _choose_spec(state: State, _: Lab, choice: told.ChooseSpec) -> Step:
    return _with_spec(state, _item(state.specs, choice.index, "RepairSpec"))


def _edit_spec(state: State, lab: Lab, edit: told.EditSpec) -> Step:
    return _with_spec(state, checked(state, lab, edit, "engineer"))


def _with_spec(state: State, spec: RepairSpec) -> Step:
    others = (replace(one, chosen=False) for one in without(state.specs, [spec]))
    specs = (replace(spec, chosen=True), *others)
    return Step(replace(_outdated_from(Stage.PATCH, state), specs=specs), _how_it_fares(state, spec), Event.SPECIFIED)


def _how_it_fares(state: State, spec: RepairSpec) -> str:
    counts = spec.counts
    if through := counts.failing - counts.failing_broken:
        against = (state.contrast.variants[at] for at in spec.counterexamples)
        example = next(iter(inputs_of(against, "fails")), b"")
        return f"Your condition lets {counted(through, 'failing run')} through; here is one: {example[:SHOWN_BYTES]!r}."
    if counts.passing_broken:
        return f"Your RepairSpec is {counts}. A patch from it may refuse those passing runs."
    return f"Your RepairSpec is {counts}."


# Patch and Verify


def _choose_patch(state: State, lab: Lab, choice: told.ChoosePatch) -> Step:
    patch = _item(state.patches, choice.index, "patch")
    if patch.status == "candidate":
        return delivered(state, replace(patch, is_withheld=False), "You accept the candidate. Its confidence is low.")
    return _judged_anew(state, lab, patch, QUICK_GATES)


def _edit_patch(state: State, lab: Lab, edit: told.EditPatch) -> Step:
    diff = lab.sources.normalised(edit.diff)
    patch = Patch(diff=diff, summary=summary_of(lab.sources, diff, state.exploration.chain), proposer="engineer")
    if not edit.is_saved:
        return _judged_anew(state, lab, patch, QUICK_GATES)
    others = (one for one in state.patches_but(patch) if not one.is_handed_in)  # the journal has each earlier save
    return Step(replace(state, patches=(patch, *others)), f"Judging your edit: {patch.summary}.", Event.PROPOSED)


def _reject_patch(state: State, _: Lab, rejection: told.RejectPatch) -> Step:
    refused = _item(state.patches, rejection.index, "patch")
    refused = replace(refused, refusal=rejection.reason or "rejected")
    state = replace(state, patches=(*state.patches_but(refused), refused))
    note = f"Rejected: {refused.summary}."
    if state.accepted:
        return Step(state, note, Event.DECIDED)
    return Step(state, note, Event.PROPOSED if state.patch else Event.OUT_OF_PATCHES)


def _add_counterexample(state: State, lab: Lab, added: told.AddCounterexample) -> Step:
    state, note, _ = _with_input(state, lab, added.data)
    return _held_to_it(state, lab, note)


def _expect(state: State, lab: Lab, stated: told.Expect) -> Step:
    expectation = _expectation(state, lab, stated)
    state = with_variant(state, lab, stated.data, "engineer")
    variants = [
        replace(one, expectation=expectation) if one.data == stated.data else one for one in state.contrast.variants
    ]
    state = replace(state, contrast=replace(state.contrast, variants=tuple(variants)))
    return _held_to_it(state, lab, "Every patch is held to that from now on.")


def _expectation(state: State, lab: Lab, stated: told.Expect) -> Expectation:
    subject = subject_of(state, lab)
    if stated.words or not stated.under:
        return expectation_for(subject, stated.data, stated.words)
    if failure := run(subject, [stated.data], stated.under)[0].failure:
        raise BadInput(f"That patch fails on the input, with {failure.headline}.", "Say what is right in words.")
    return result_with(subject, stated.data, stated.under)


def _held_to_it(state: State, lab: Lab, note: str) -> Step:
    """With more evidence, the patch on show is judged again."""
    own = (one for one in state.patches[:1] if one.is_handed_in and not one.refusal)
    if patch := state.patch or next(iter(state.candidates), None) or next(own, None):
        return _judged_anew(state, lab, patch, INPUT_GATES)
    return Step(_outdated_from(Stage.SPECIFY, state), note)


def _tell(state: State, _: Lab, words: told.Tell) -> Step:
    """The patch on show is set aside, and the model gets new tries."""
    shown = state.patch
    set_aside = [replace(shown, refusal=words.words)] if shown and (shown.gates or shown.proposer == "model") else []
    state = replace(state, patches=(*set_aside, *state.rejected))
    return Step(back_to(Stage.PATCH, state), "The model is told so from now on.")


def _edit_call(state: State, _: Lab, edit: told.EditCall) -> Step:
    return Step(with_edited_call(state, edit), f"The call of {edit.tool} will run as you wrote it.")


def _judged_anew(state: State, lab: Lab, patch: Patch, gates: int) -> Step:
    step = Step(replace(state, patches=(patch.unjudged, *state.patches_but(patch))), "", Event.PROPOSED)
    for _ in range(gates):
        step = verify(taken(step), lab)
        if not step.state.patch or step.state.patch.diff != patch.diff:
            break
    return step


# Learn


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


_CORRECTIONS: Mapping[type[Correction], Callable[[State, Lab, Any], Step]] = {
    told.ChangeCommands: _change_commands,
    told.ChangeInput: _change_input,
    told.SteerNode: _steer,
    told.NameVariable: _name_variable,
    told.NameTrigger: _name_trigger,
    told.AddInput: _add_input,
    told.AddProbe: _add_probe,
    told.ChoosePair: _choose_pair,
    told.ChooseSpec: _choose_spec,
    told.EditSpec: _edit_spec,
    told.ChoosePatch: _choose_patch,
    told.EditPatch: _edit_patch,
    told.RejectPatch: _reject_patch,
    told.AddCounterexample: _add_counterexample,
    told.Expect: _expect,
    told.Tell: _tell,
    told.EditCall: _edit_call,
}
