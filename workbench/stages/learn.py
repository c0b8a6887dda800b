"""Learn: leave an experience, and what the gates and the mutations taught."""

from msgspec.structs import replace

from workbench.experiment.lab import Lab
from workbench.facts.stage import Stage
from workbench.facts.state import Learned, State
from workbench.model.answers import Marks
from workbench.model.consult import concluded, consult, is_open
from workbench.skills.learn import from_session, revised
from workbench.skills.store import sync_learned

JUDGING_SECONDS = 5  # with less of the budget left, the outcome sets the quality


def learn(state: State, lab: Lab) -> State:
    skills = from_session(state) if state.job.use_skills else ()
    if skills and state.job.patch is None and is_open(state):
        state, experience = _judged(state, lab, skills[0])
        skills = (experience, *skills[1:])
    if accepted := state.accepted:
        assert accepted.confidence
        outcome = f"Accepted, with {accepted.confidence.level} confidence: {accepted.summary}."
    elif state.job.patch is not None and not state.patch:
        outcome = "The patch is rejected."
    else:
        outcome = f"No patch is accepted. {state.cause}".strip()
    learned = f" Learned {len(skills)} skill{'s' * (len(skills) != 1)}." * bool(skills)
    return replace(with_skills(state, *skills), stage=Stage.DONE, note=outcome + learned)


def _judged(state: State, lab: Lab, experience: Learned) -> tuple[State, Learned]:
    if lab.seconds_left < JUDGING_SECONDS:
        return state, experience
    state, marks = consult(state, lab, "judge", Marks, [("Record", experience.text)], evidence=False)
    if not marks:
        return state, experience
    if not (0 <= marks.actionability <= 1 and 0 <= marks.generalisability <= 1):
        return concluded(state, "The model's marks are not between 0 and 1."), experience
    quality = round((marks.actionability + marks.generalisability) / 2, 2)
    return concluded(state, f"The model gives the experience {quality}."), revised(experience, quality=quality)


def with_skills(state: State, *skills: Learned, without: str = "") -> State:
    names = {without, *(skill.name for skill in skills)}
    learned = (*(one for one in state.learned if one.name not in names), *skills)
    sync_learned(state.learned, learned)
    return replace(state, learned=learned)
