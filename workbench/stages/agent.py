"""When the model is asked, and how its proposals meet the same checks as anyone's. Each request is a step."""

from collections.abc import Callable

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import short_name
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts.corrections import AddProbe, EditSpec, Tell
from workbench.facts.exploration import Node
from workbench.facts.failure import Place
from workbench.facts.model import Task
from workbench.facts.repair import FAR_FETCHED, Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.model import answers
from workbench.model.briefing import Section
from workbench.model.consult import concluded, consult, function_named, is_open, since_correction
from workbench.model.edits import diff_from
from workbench.model.generator import generated
from workbench.mutate.escapes import unescaped
from workbench.stages.contrast import ENOUGH, thinner_side, with_variants
from workbench.stages.explore import chained, reached, with_nodes
from workbench.stages.recall import recalled
from workbench.stages.specify import checked_spec, require_code

LEADS, INPUTS, PROBES = 3, 200, 6
MOST_BELIEF = 0.9  # the trigger's function stays first
PATCH_TRIES = 3
RULES_ROUNDS = 2  # rejections, after which the rules are unlikely to do better


def due(state: State) -> Callable[[State, Lab], State] | None:
    """The rules come first, unless the engineer has asked for the model."""
    if state.job.patch is not None or not state.reproduction or not is_open(state):
        return None
    asked = [one.task for one in since_correction(state)]
    eager = state.job.model_first or any(isinstance(one, Tell) for one in state.corrections[-1:])
    exploration, batches = state.exploration, state.contrast.batches
    if state.stage is Stage.CONTRAST and not batches and "explore" not in asked:
        return _leads if eager or not exploration.variables else None
    if state.stage is Stage.CONTRAST and batches and not state.contrast.sites and "inputs" not in asked:
        return _inputs if eager or (batches > 1 and thinner_side(state) < ENOUGH // 4) else None
    unexplained = not state.specs or (state.specs[0].score < FAR_FETCHED and not state.specs[0].chosen)
    if state.stage is Stage.PATCH and not state.patches and "spec" not in asked and (eager or unexplained):
        return _spec
    if state.patch or asked.count("patch") >= PATCH_TRIES or state.stage.position < Stage.SPECIFY.position:
        return None
    if state.stage is Stage.LEARN or (state.stage in (Stage.SPECIFY, Stage.PATCH) and state.rounds >= RULES_ROUNDS):
        return _patch
    return _patch if (state.stage is Stage.PATCH and eager) or "patch" in asked else None


def answered(state: State, lab: Lab, question: str) -> State:
    state, answer = consult(state, lab, "question", answers.Explanation, [("The engineer's question", question)])
    return concluded(state, f"The model says: {answer.answer}") if answer else state


def _skills(state: State, lab: Lab, task: Task) -> list[Section]:
    stores = {"explore": ["experiences"], "inputs": ["mutations"]}.get(task, ["corrections", "experiences"])
    found = (hit.skill for store in stores for hit in recalled(state, lab, store)[:2])
    return [("Skill from an earlier session", f"{skill.header.title}\n{skill.body}") for skill in found]


def _leads(state: State, lab: Lab) -> State:
    state, answer = consult(state, lab, "explore", answers.Leads, _skills(state, lab, "explore"))
    if not answer:
        return state
    entered, taken, exploration = reached(state, lab) or {}, [], state.exploration
    for lead in answer.leads[:LEADS]:
        function = function_named(state, lab, lead.function)
        if not function or not function.statements or function.short_name not in entered.get(function.source.file, ()):
            continue
        variables = tuple(name for name in lead.variables[:6] if name in flow.variables_used(function))
        same = (one for one in exploration.nodes if short_name(one.place.function) == function.short_name)
        old = next(same, Node(place=function.place(function.statements[-1]), relation="model", belief=0))
        if old.status != "pruned":
            belief = max(old.belief, min(lead.belief, MOST_BELIEF))
            new = replace(old, belief=belief, status="waiting", proposer="model", reason=lead.reason[:200])
            new = replace(new, variables=tuple(dict.fromkeys(old.variables + variables)))
            others = tuple(one for one in exploration.nodes if one is not old)
            exploration = chained(with_nodes(replace(exploration, nodes=others), [new]))
            taken.append(function.name)
    said = f"points to {', '.join(taken)}" if taken else "names no function that the failing run entered"
    state = replace(state, exploration=exploration, stage=Stage.EXPLORE if taken else state.stage)
    return concluded(state, f"The model {said}. {answer.reflection[:300]}".strip())


def _inputs(state: State, lab: Lab) -> State:
    assert state.reproduction
    reported = state.reproduction.input
    state, answer = consult(state, lab, "inputs", answers.Inputs, _skills(state, lab, "inputs"))
    if not answer:
        return state
    made, complaint = generated(lab, answer.generator, reported)
    known = len(state.contrast.variants)
    state = with_variants(state, lab, [*map(unescaped, answer.inputs), *made][:INPUTS], "model")
    outcomes = [one.outcome for one in state.contrast.variants[known:]]
    probes = []
    for probe in answer.probes[:PROBES]:
        try:
            probes.append(AddProbe(place=_place(state, lab, probe, probe.expression), expression=probe.expression))
        except BadInput:
            continue
    counts = f"{outcomes.count('fails')} fail and {outcomes.count('passes')} pass"
    note = f"Of the model's {len(outcomes)} inputs, {counts}. {len(probes)} of its probes are added. {complaint}"
    return concluded(replace(state, suggested=(*state.suggested, *probes)), note.strip())


def _spec(state: State, lab: Lab) -> State:
    state, answer = consult(state, lab, "spec", answers.Spec, _skills(state, lab, "spec"))
    if not answer:
        return state
    try:
        place = _place(state, lab, answer, answer.condition)
        edit = EditSpec(place=place, condition=answer.condition, scope=answer.scope)
        probing = replace(state, suggested=(*state.suggested, edit))
        spec = replace(checked_spec(probing, lab, edit), chosen=False, proposer="model")
    except BadInput as error:
        return concluded(state, f"The model's RepairSpec cannot be used: {error.cause}")
    at = next((at for at, one in enumerate(state.specs) if one.score < spec.score and not one.chosen), len(state.specs))
    state = replace(probing, specs=(*state.specs[:at], spec, *state.specs[at:]))
    return concluded(state, f"The model's RepairSpec, {spec.condition} at {spec.place}, is {spec.counts}.")


def _patch(state: State, lab: Lab) -> State:
    earlier = [("Your last answer", one.outcome) for one in since_correction(state) if one.task == "patch"][-1:]
    state, answer = consult(state, lab, "patch", answers.Fix, [*_skills(state, lab, "patch"), *earlier])
    if not answer:
        return state
    try:
        diff = diff_from(lab.code(state), answer.edits)
    except BadInput as error:
        return concluded(state, f"The model's patch cannot be used: {error.cause}")
    if any(one.diff == diff for one in state.patches):
        return concluded(state, "The model repeated a patch that was rejected.")
    summary = " ".join(answer.summary.split())[:100] or "The model's patch"
    patch = Patch(diff=diff, summary=summary, proposer="model", runs=state.runs)
    state = replace(state, patches=(patch, *state.patches), stage=Stage.VERIFY)
    return concluded(state, f"The model proposes: {summary.rstrip('.')}.")


def _place(state: State, lab: Lab, at: answers.Probe | answers.Spec, expression: str) -> Place:
    if at.file not in lab.code(state).files:
        raise BadInput(f"{at.file[:80]} is not a source file of the tree.")
    require_code(state, lab, Place(at.file, at.line), expression)
    return Place(at.file, at.line)
