"""Learn: leave an experience, and what the gates and the mutations taught."""

from msgspec.structs import replace

from workbench.facts.stage import Stage
from workbench.facts.state import Learned, State
from workbench.lab.lab import Lab
from workbench.skills.learn import from_session
from workbench.skills.store import sync_learned


def learn(state: State, lab: Lab) -> State:
    skills = from_session(state) if state.job.use_skills else ()
    if accepted := state.accepted:
        assert accepted.confidence
        outcome = f"Accepted, with {accepted.confidence.level} confidence: {accepted.summary}."
    elif state.job.patch is not None and not state.patch:
        outcome = "The patch is rejected."
    else:
        outcome = f"No patch is accepted. {state.specs[0].cause if state.specs else ''}".strip()
    learned = f" Learned {len(skills)} skill{'s' * (len(skills) != 1)}." * bool(skills)
    return replace(with_skills(state, *skills), stage=Stage.DONE, note=outcome + learned)


def with_skills(state: State, *skills: Learned, without: str = "") -> State:
    names = {without, *(skill.name for skill in skills)}
    learned = (*(one for one in state.learned if one.name not in names), *skills)
    sync_learned(state.learned, learned)
    return replace(state, learned=learned)
