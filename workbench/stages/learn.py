"""Learn: leave an experience, and what the gates and the mutations taught."""

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts.cause import Cause, Mended
from workbench.facts.learned import Learned
from workbench.facts.state import State
from workbench.propose.causes import mended_by
from workbench.skills.store import sync_learned
from workbench.stages.agent import marked
from workbench.stages.consult import is_open
from workbench.stages.teaching.skills import from_session, revised
from workbench.stages.transitions import Event, Step
from workbench.wording import counted

JUDGING_SECONDS = 5  # with less of the budget left, the outcome sets the quality


def learn(state: State, lab: Lab) -> Step:
    state = replace(state, mended=_mended(state, lab))
    skills = list(from_session(state)) if state.job.use_skills else []
    if skills and state.job.patch is None and is_open(state) and lab.clock.seconds_left >= JUDGING_SECONDS:
        state, skills[0] = _marked(state, lab, skills[0])
    note = _outcome(state)
    if skills:
        note += f" Learned {counted(len(skills), 'skill')}."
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


def _outcome(state: State) -> str:
    if (accepted := state.accepted) and accepted.confidence:
        return f"Accepted, with {accepted.confidence.level} confidence: {accepted.summary}."
    if state.job.patch is not None and state.rejected:
        return "The patch is rejected."
    return f"No patch is accepted. {state.cause}".strip()


def _marked(state: State, lab: Lab, experience: Learned) -> tuple[State, Learned]:
    state, quality = marked(state, lab, experience)
    return state, experience if quality is None else revised(experience, quality=quality)
