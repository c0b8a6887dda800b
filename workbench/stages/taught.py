"""The patches that earlier accepted diffs give for this failure. They meet the same gates as any other."""

from collections.abc import Iterable

from workbench.code.index import Code
from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts.failure import Place
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.skills.effect import Edit
from workbench.skills.matching import Match, changed_sources, loosened, matches_in
from workbench.skills.record import Skill
from workbench.stages import recall
from workbench.stages.values import code_of, subject_of

PLACES = 2  # for one skill
TRIED = 3  # in one session: each is built, and costs one of its rejections
SUSPECTED = 3  # functions of the chain, in which a change is looked for without its surroundings


def proposed_first(state: State, lab: Lab) -> Patch | None:
    """A fix that the engineer or a model wrote, where the failing run goes through code like that which it mended."""
    skills = [one for one in recall.patterns(state, lab) if one.header.facts.get("author") != "rules"]
    return _untried(state, lab, [(skill, match) for skill in skills for match in _whole(state, lab, skill)])


def is_waiting(state: State, lab: Lab) -> bool:
    """Whether such a fix has yet to meet a gate. Until then no model need be asked for one."""
    if state.patch:
        return state.patch.shape == "taught" and not state.patch.gates
    return state.stage in (Stage.CONTRAST, Stage.SPECIFY, Stage.PATCH) and proposed_first(state, lab) is not None


def was_accepted_here(state: State, lab: Lab, patch: Patch) -> bool:
    """Whether it repeats a fix that this engineer has given before, in the very same file of the same project."""
    if patch.shape != "taught" or not patch.spec:
        return False
    skill = next((one for one in recall.patterns(state, lab) if one.name == patch.spec.skill), None)
    if not skill or (skill.shelf, skill.header.facts.get("author")) != ("own", "engineer"):
        return False
    is_same_place = (skill.header.project, _edits(skill)[0].file) == (state.job.project, patch.spec.place.file)
    return is_same_place and any(match.place == patch.spec.place for match in _whole(state, lab, skill))


def proposed_last(state: State, lab: Lab) -> Patch | None:
    """For when the rules have nothing: their own earlier fixes, and then any fix without its surroundings."""
    skills = recall.patterns(state, lab)
    found = [(skill, match) for skill in skills for match in _whole(state, lab, skill)]
    found += [(skill, match) for skill in skills for match in _loose(state, lab, skill)]
    return _untried(state, lab, found)


def _untried(state: State, lab: Lab, found: list[tuple[Skill, Match]]) -> Patch | None:
    """The first that no gate has seen. A RepairSpec that the engineer has chosen is the only source of patches."""
    if state.aside or state.chosen_spec or sum(one.shape == "taught" for one in state.patches) >= TRIED:
        return None
    judged = {one.diff for one in state.patches if one.status != "proposed"}
    patches = (_patch(lab, skill, match) for skill, match in found)
    return next((patch for patch in patches if patch.diff and patch.diff not in judged), None)


def _patch(lab: Lab, skill: Skill, match: Match) -> Patch:
    diff = lab.sources.diff_of(changed_sources(lab.sources.code(), match, _edits(skill)[1:]))
    claim = f"the code has the change of the skill {skill.name}"
    spec = RepairSpec(place=match.place, condition=claim, checkable=False, proposer="skill", skill=skill.name)
    summary = f"Repeat an earlier fix in {match.place.function or match.place.file}"
    return Patch(diff=diff, summary=summary, shape="taught", spec=spec, proposer="skill")


def _edits(skill: Skill) -> tuple[Edit, ...]:
    return skill.header.effect.edits if skill.header.effect else ()


def _whole(state: State, lab: Lab, skill: Skill) -> list[Match]:
    """In a function that the failing run entered, or in the very one that the skill was learned in."""
    code = code_of(state, lab)
    edit = _edits(skill)[0]
    entered = set(map(_function, subject_of(state, lab).reach)) | {(edit.file, edit.function)}
    files = _own_files(code, entered)
    suspected = set(map(_function, state.exploration.chain))
    found = [one for one in matches_in(code, edit, files) if _function(one.place) in entered or not edit.function]
    found.sort(key=lambda one: (one.likeness[0], _function(one.place) in suspected, one.likeness), reverse=True)
    return found[:PLACES]


def _loose(state: State, lab: Lab, skill: Skill) -> list[Match]:
    edit = loosened(_edits(skill)[0])
    if edit is None:
        return []
    code = code_of(state, lab)
    suspected = list(map(_function, state.exploration.chain[:SUSPECTED]))
    files = _own_files(code, suspected)
    found = [one for one in matches_in(code, edit, files) if _function(one.place) in suspected]
    return sorted(found, key=lambda one: suspected.index(_function(one.place)))[:PLACES]


def _own_files(code: Code, functions: Iterable[tuple[str, str]]) -> list[str]:
    """The files of these functions, without the harness."""
    wanted = {file for file, _ in functions}
    return [file for file in code.files if file in wanted and not code.is_harness(file)]


def _function(place: Place) -> tuple[str, str]:
    return place.file, short_name(place.function)
