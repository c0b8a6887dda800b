"""Learn: name the cause that the accepted patch mends, and leave skills and an experience."""

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts.cause import Cause, Mended
from workbench.facts.learned import Learned
from workbench.facts.state import State
from workbench.propose.causes import mended_by
from workbench.skills.store import LARGEST_BYTES, sync_learned
from workbench.stages.agent import marked
from workbench.stages.consult import is_open
from workbench.stages.teaching.effects import effect_of_fix
from workbench.stages.teaching.skills import author_of, from_fix, from_session, is_fix, revised
from workbench.stages.transitions import Event, Step
from workbench.wording import counted

JUDGING_SECONDS = 5  # with less of the budget left, the outcome sets the quality


def learn(state: State, lab: Lab) -> Step:
    state = replace(state, mended=_mended(state, lab))
    skills = list(from_session(state)) if state.job.use_skills else []
    if skills and state.job.patch is None and is_open(state) and lab.clock.seconds_left >= JUDGING_SECONDS:
        state, skills[0] = _marked(state, lab, skills[0])
    skills += _fix(state, lab)
    note = _outcome(state)
    if acting := [one for one in skills if one.store != "experiences"]:
        note += f" Learned {counted(len(acting), 'skill')}."
    for outdated in filter(is_fix, state.learned):  # of a patch that has since been replaced
        state = with_skills(state, without=outdated.name)
    return Step(with_skills(state, *skills), note, Event.LEARNED)


def with_skills(state: State, *skills: Learned, without: str = "") -> State:
    names = {without, *(skill.name for skill in skills)}
    learned = (*(one for one in state.learned if one.name not in names), *skills)
    sync_learned(state.learned, learned)
    return replace(state, learned=learned)


def _mended(state: State, lab: Lab) -> Mended | None:
    """The accepted patch's RepairSpec says it best, if that lies in the function that the patch mends."""
    patch = state.accepted
    if not patch:
        return None
    chain = [patch.spec.place, *state.exploration.chain] if patch.spec else state.exploration.chain
    found = mended_by(lab.sources.code(), lab.sources.changes(patch.diff), chain)
    if not found:
        return None
    place, deed = found
    if patch.spec and patch.spec.cause and short_name(patch.spec.place.function) == short_name(place.function):
        return Mended(patch.diff, Cause(patch.spec.place, patch.spec.cause, "patch"))
    sentence = f"The fault is at line {place.line}, in {place.function or place.file}, where the patch {deed}."
    return Mended(patch.diff, Cause(place, sentence, "patch"))


def _fix(state: State, lab: Lab) -> list[Learned]:
    """The accepted patch as a skill, unless it is a skill's own diff again or has no pattern that a file can hold."""
    patch = state.accepted
    if not (state.job.use_skills and patch and state.mended) or patch.shape == "taught":
        return []
    effect = effect_of_fix(state, lab, state.mended, author_of(patch))
    if not effect.edits:
        return []
    skill = from_fix(state, patch, effect)
    return [skill] if len(skill.text.encode()) <= LARGEST_BYTES else []


def _outcome(state: State) -> str:
    if (accepted := state.accepted) and accepted.confidence:
        return f"Accepted, with {accepted.confidence.level} confidence: {accepted.summary}."
    if state.job.patch is not None and state.rejected:
        return "The patch is rejected."
    return f"No patch is accepted. {state.cause}".strip()


def _marked(state: State, lab: Lab, experience: Learned) -> tuple[State, Learned]:
    state, quality = marked(state, lab, experience)
    return state, experience if quality is None else revised(experience, quality=quality)
