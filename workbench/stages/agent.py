"""When the model is asked, and how its proposals meet the same checks as anyone's. Each request is a step."""

from collections.abc import Callable

from msgspec.structs import replace

from workbench.code import flow
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.probe import require_reading
from workbench.facts.corrections import AddProbe, EditSpec, Tell
from workbench.facts.exploration import Node
from workbench.facts.failure import Place
from workbench.facts.model import Task
from workbench.facts.repair import FAR_FETCHED, Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.model import answers
from workbench.model.edits import diff_from
from workbench.model.generator import generated
from workbench.mutate.escapes import unescaped
from workbench.stages.briefing import Section
from workbench.stages.chain import node_named, with_node
from workbench.stages.consult import concluded, consult, function_named, is_open, since_correction
from workbench.stages.contrast import ENOUGH, thinner_side, with_variants
from workbench.stages.explore import reached
from workbench.stages.recall import recalled
from workbench.stages.specify import checked
from workbench.stages.transitions import Event, Step
from workbench.stages.values import code_of

LEADS, VARIABLES, INPUTS, PROBES, SKILLS = 3, 6, 200, 6, 2
MOST_BELIEF = 0.9  # the trigger's function stays first
PATCH_TRIES = 3
RULES_ROUNDS = 2  # rejections, after which the rules are unlikely to do better
_STORES = {"explore": ["experiences"], "inputs": ["mutations"]}


def due(state: State) -> Callable[[State, Lab], Step] | None:
    """The rules come first, unless the engineer has asked for the model."""
    if state.job.patch is not None or state.aside or not state.reproduction or not is_open(state):
        return None
    asked = [one.task for one in since_correction(state)]
    is_eager = state.job.model_first or any(isinstance(one, Tell) for one in state.corrections[-1:])
    if state.stage is Stage.CONTRAST:
        return _due_in_contrast(state, asked, is_eager)
    if state.stage is Stage.PATCH and not state.patches and "spec" not in asked and (is_eager or _lacks_spec(state)):
        return _spec
    return _patch if _wants_patch(state, asked, is_eager) else None


def _due_in_contrast(state: State, asked: list[Task], is_eager: bool) -> Callable[[State, Lab], Step] | None:
    batches = state.contrast.batches
    if not batches:
        return _leads if "explore" not in asked and (is_eager or not state.exploration.variables) else None
    if state.contrast.sites or "inputs" in asked:
        return None
    return _inputs if is_eager or (batches > 1 and thinner_side(state) < ENOUGH // 4) else None


def _lacks_spec(state: State) -> bool:
    best = state.best_spec
    return best is None or (best.score < FAR_FETCHED and not best.chosen)


def _wants_patch(state: State, asked: list[Task], is_eager: bool) -> bool:
    if state.patch or asked.count("patch") >= PATCH_TRIES or state.stage.position < Stage.SPECIFY.position:
        return False
    has_rules_failed = state.stage is Stage.LEARN or state.rounds >= RULES_ROUNDS
    return has_rules_failed or "patch" in asked or (is_eager and state.stage is Stage.PATCH)


def answered(state: State, lab: Lab, question: str) -> State:
    state, answer = consult(state, lab, "question", answers.Explanation, [("The engineer's question", question)])
    return concluded(state, f"The model says: {answer.answer}") if answer else state


def _step(state: State, outcome: str, event: Event = Event.MORE_TO_DO) -> Step:
    return Step(concluded(state, outcome), outcome, event)


def _skills(state: State, lab: Lab, task: Task) -> list[Section]:
    stores = _STORES.get(task, ["corrections", "experiences"])
    found = (hit.skill for store in stores for hit in recalled(state, lab, store)[:SKILLS])
    return [("Skill from an earlier session", f"{skill.header.title}\n{skill.body}") for skill in found]


def _leads(state: State, lab: Lab) -> Step:
    state, answer = consult(state, lab, "explore", answers.Leads, _skills(state, lab, "explore"))
    if not answer:
        return Step(state, state.note)
    nodes = list(filter(None, (_node_for(state, lab, lead) for lead in answer.leads[:LEADS])))
    for node in nodes:
        state = replace(state, exploration=with_node(state.exploration, node))
    reflection = answer.reflection[:300]
    if not nodes:
        return _step(state, f"The model names no function that the failing run entered. {reflection}".strip())
    names = ", ".join(node.place.function for node in nodes)
    return _step(state, f"The model points to {names}. {reflection}".strip(), Event.NEW_LEAD)


def _node_for(state: State, lab: Lab, lead: answers.Lead) -> Node | None:
    """None unless the failing run entered the function, and the engineer has not pruned it."""
    function = function_named(state, lab, lead.function)
    entered = reached(state, lab) or {}
    if not function or not function.statements or function.short_name not in entered.get(function.source.file, ()):
        return None
    new = Node(place=function.place(function.statements[-1]), relation="model", belief=0)
    node = node_named(state.exploration, function.name) or new
    if node.status == "pruned":
        return None
    used = [name for name in lead.variables[:VARIABLES] if name in flow.variables_used(function)]
    return replace(
        node,
        belief=max(node.belief, min(lead.belief, MOST_BELIEF)),
        variables=tuple(dict.fromkeys((*node.variables, *used))),
        status="waiting",
        proposer="model",
        reason=lead.reason[:200],
    )


def _inputs(state: State, lab: Lab) -> Step:
    assert state.reproduction
    reported = state.reproduction.studied
    state, answer = consult(state, lab, "inputs", answers.Inputs, _skills(state, lab, "inputs"))
    if not answer:
        return Step(state, state.note)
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
    return _step(replace(state, suggested=(*state.suggested, *probes)), note.strip())


def _spec(state: State, lab: Lab) -> Step:
    state, answer = consult(state, lab, "spec", answers.Spec, _skills(state, lab, "spec"))
    if not answer:
        return Step(state, state.note)
    try:
        place = _place(state, lab, answer, answer.condition)
        edit = EditSpec(place=place, condition=answer.condition, scope=answer.scope)
        spec = checked(state, lab, edit, "model")
    except BadInput as error:
        return _step(state, f"The model's RepairSpec cannot be used: {error.cause}")
    at = next((at for at, one in enumerate(state.specs) if one.score < spec.score and not one.chosen), len(state.specs))
    state = replace(state, suggested=(*state.suggested, edit), specs=(*state.specs[:at], spec, *state.specs[at:]))
    return _step(state, f"The model's RepairSpec, {spec.condition} at {spec.place}, is {spec.counts}.")


def _patch(state: State, lab: Lab) -> Step:
    earlier = [("Your last answer", one.outcome) for one in since_correction(state) if one.task == "patch"][-1:]
    state, answer = consult(state, lab, "patch", answers.Fix, [*_skills(state, lab, "patch"), *earlier])
    if not answer:
        return Step(state, state.note)
    try:
        diff = diff_from(code_of(state, lab), answer.edits)
    except BadInput as error:
        return _step(state, f"The model's patch cannot be used: {error.cause}")
    if any(one.diff == diff for one in state.patches):
        return _step(state, "The model repeated a patch that was rejected.")
    summary = " ".join(answer.summary.split())[:100] or "The model's patch"
    patch = Patch(diff=diff, summary=summary, proposer="model", runs=state.runs)
    state = replace(state, patches=(patch, *state.patches))
    return _step(state, f"The model proposes: {summary.rstrip('.')}.", Event.PROPOSED)


def _place(state: State, lab: Lab, at: answers.Probe | answers.Spec, expression: str) -> Place:
    code = code_of(state, lab)
    if at.file not in code.files:
        raise BadInput(f"{at.file[:80]} is not a source file of the tree.")
    require_reading(code, Place(at.file, at.line), expression)
    return Place(at.file, at.line)
