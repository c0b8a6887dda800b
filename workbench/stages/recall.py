"""What earlier sessions learned, as changes to this one's proposals. A skill can reorder and add, but never accept."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from workbench.bugs import family
from workbench.code.patterns import fillings, matched
from workbench.code.source import short_name
from workbench.experiment.candidate import Candidate
from workbench.experiment.lab import Lab
from workbench.facts.corrections import EditSpec
from workbench.facts.exploration import Node
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State
from workbench.mutate.likeness import input_family
from workbench.skills.bank import Bank, Hit, open_bank
from workbench.skills.effect import Effect, Rewrite
from workbench.skills.record import Skill
from workbench.stages.teaching.effects import role_of

FAVOUR = 3.0  # the factor on a RepairSpec's score when they are ordered, for a skill of quality 1
BOOST, PRUNED_SHARE = 0.3, 0.25  # what a skill does to the belief in a function
RESTATED_SPECS, CONDITIONS, FREE_NAMES = 6, 8, 3
TRANSFORMATIONS = 3
LEAST_SHARE = 0.25  # what was useless for other programs may be just what this one needs
JUDGED_RUNS = 10


def recalled(state: State, lab: Lab, store: str) -> list[Hit]:
    """Never the session's own skills."""
    failure = state.failure
    if not (state.job.use_skills and failure):
        return []
    about = f"for {_input_family(state)} inputs" if store == "mutations" else state.exploration.statement
    reasons = [gate.reason for gate in state.rejections[:2]]
    query = "\n".join([failure.headline, about, *reasons])

    def retrieve() -> list[Hit]:
        return _bank(state, lab).retrieve(query, [store], project=state.job.project, bug_class=failure.kind)

    return lab.kept(("recalled", store, query), retrieve)


def patterns(state: State, lab: Lab) -> list[Skill]:
    """Every skill that holds a fix for this kind of bug, the best first. Only their code says if they fit."""
    if not (state.job.use_skills and state.failure):
        return []
    kind = family(state.failure.kind)
    return [skill for skill in _bank(state, lab).fixes() if family(skill.header.bug_class) == kind]


def _bank(state: State, lab: Lab) -> Bank:
    return lab.kept("bank", lambda: _opened(state, lab))


def _opened(state: State, lab: Lab) -> Bank:
    bank = open_bank(Path(state.job.src), remote=state.job.use_model, without={one.name for one in state.learned})
    for warning in bank.warnings:
        lab.log.warn(warning)
    return bank


def _effects(state: State, lab: Lab) -> list[tuple[Hit, Effect]]:
    """Only of this kind of bug: a likeness of words is enough to show a skill to a model, but not to act on it."""
    assert state.failure
    found = []
    for hit in recalled(state, lab, "corrections"):
        header = hit.skill.header
        if header.effect and family(header.bug_class) == family(state.failure.kind):
            found.append((hit, header.effect))
    return found


# Explore


def steered(state: State, lab: Lab, nodes: Iterable[Node]) -> Iterator[Node]:
    """Functions are known by name, so only the same project's skills steer."""
    own = [(hit, effect) for hit, effect in _effects(state, lab) if effect.steer and hit.tier == "same project"]
    steers = {effect.function: (hit.skill.name, effect.steer) for hit, effect in reversed(own)}
    for node in nodes:
        if short_name(node.place.function) in steers:
            skill, steer = steers[short_name(node.place.function)]
            belief = min(1, node.belief + BOOST) if steer == "boost" else node.belief * PRUNED_SHARE
            node = replace(node, belief=belief, reason=f"{node.reason} (the skill {skill} moved it)")
        yield node


# Contrast


def transformations(state: State, lab: Lab) -> list[str]:
    """Those that have given good pairs for this family of inputs."""
    skills = _for_such_inputs(state, lab)[:TRANSFORMATIONS]
    return list(dict.fromkeys(str(skill.header.facts.get("transformation")) for skill in skills))


def shares(state: State, lab: Lab) -> dict[str, float]:
    """How much of each transformation to run: as much as has reached the trigger in inputs of this family."""
    runs = Counter[str]()
    near = Counter[str]()
    for skill in _for_such_inputs(state, lab):
        for name, (reaching, ran) in _yields(skill, lab).items():
            near[name] += reaching
            runs[name] += ran
    return {name: max(LEAST_SHARE, near[name] / count) for name, count in runs.items() if count >= JUDGED_RUNS}


def _yields(skill: Skill, lab: Lab) -> dict[str, tuple[int, int]]:
    try:
        return msgspec.convert(skill.header.facts.get("yields", {}), dict[str, tuple[int, int]])
    except msgspec.ValidationError as error:
        lab.log.warn(f"The yields in the skill {skill.name} cannot be read: {error}.")
        return {}


def _for_such_inputs(state: State, lab: Lab) -> list[Skill]:
    kind = _input_family(state).split()[:1]
    skills = (hit.skill for hit in recalled(state, lab, "mutations"))
    return [one for one in skills if str(one.header.facts.get("family")).split()[:1] == kind]


def _input_family(state: State) -> str:
    return input_family(state.reproduction.input) if state.reproduction else ""


# Specify


def restatements(state: State, lab: Lab, specs: list[RepairSpec]) -> dict[EditSpec, str]:
    """Conditions in the form that an engineer has preferred, each with its skill. They have yet to be checked."""
    found: dict[EditSpec, str] = {}
    for hit, effect in _effects(state, lab):
        if effect.condition:
            for edit in _restated(state, effect.condition, specs[:RESTATED_SPECS]):
                found.setdefault(edit, hit.skill.name)
    return dict(list(found.items())[:CONDITIONS])


def _restated(state: State, rewrite: Rewrite, specs: list[RepairSpec]) -> Iterator[EditSpec]:
    for spec in specs:
        bound = matched(rewrite.find, spec.condition)
        if bound is None:
            continue
        free = [name for name in _names_at(state, spec) if name not in bound.values()]
        for condition in fillings(rewrite.write, bound, free[:FREE_NAMES]):
            yield EditSpec(place=spec.place, condition=condition)


def _names_at(state: State, spec: RepairSpec) -> list[str]:
    sites = (site for site in state.contrast.sites if site.place == spec.place)
    return [name for site in sites for name in site.expressions if matched("$1", name) is not None]


def ranked(state: State, lab: Lab, specs: list[RepairSpec]) -> list[RepairSpec]:
    """A RepairSpec's score stays as the evidence gave it. A skill is named only where it changed the order."""
    backers = [_backer(state, lab, spec) for spec in specs]
    if not any(backers):
        return specs
    scores = [spec.score * FAVOUR ** (hit.quality if hit else 0) for spec, hit in zip(specs, backers, strict=True)]
    found = []
    for rank, at in enumerate(sorted(range(len(specs)), key=lambda at: -scores[at])):
        hit = backers[at]
        found.append(replace(specs[at], skill=hit.skill.name) if hit and rank < at else specs[at])
    return found


def _backer(state: State, lab: Lab, spec: RepairSpec) -> Hit | None:
    """The first skill that wrote this RepairSpec, or that wants one in such a function."""
    role = role_of(state, spec.place.function)
    for hit, effect in _effects(state, lab):
        is_author = spec.proposer == "skill" and hit.skill.name == spec.skill
        if is_author or (role and effect.place == role):
            return hit
    return None


# Patch


def with_effects(
    state: State, lab: Lab, rewritten: Callable[[Rewrite], Iterable[Candidate]], candidates: list[Candidate]
) -> list[Candidate]:
    """With the engineers' earlier edits among them, and each moved by a rank if a skill speaks for or against it."""
    effects = _effects(state, lab)
    taught: list[Candidate] = []
    for hit, effect in effects:
        if effect.patch:
            taught += [_favoured(one, hit) for one in rewritten(effect.patch) if _suits(state, effect, one)]
    return taught + [_moved(state, lab, candidate, effects) for candidate in candidates]


def _suits(state: State, effect: Effect, candidate: Candidate) -> bool:
    """One statement with its names left open fits in many places, so it stays in the role that it was learned in."""
    return effect.role in ("", role_of(state, candidate.spec.place.function))


def _moved(state: State, lab: Lab, candidate: Candidate, effects: list[tuple[Hit, Effect]]) -> Candidate:
    backer = _backer(state, lab, candidate.spec)
    for hit, effect in effects:
        if effect.prefer_shape == candidate.shape:
            return _favoured(candidate, hit)
        if effect.avoid_shape == candidate.shape:
            return candidate if backer else dataclasses.replace(candidate, moved=-1)
    return _favoured(candidate, backer) if backer else candidate


def _favoured(candidate: Candidate, hit: Hit) -> Candidate:
    return dataclasses.replace(candidate, moved=1, spec=replace(candidate.spec, skill=hit.skill.name))
