"""What earlier sessions learned, as changes to this one's proposals. A skill can reorder and add; never accept."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace as changed
from pathlib import Path

import msgspec
from msgspec.structs import replace

from workbench.bugs.signature import family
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
from workbench.stages.effects import role_of

FAVOUR = 3.0  # the factor on a RepairSpec's score when they are ordered, for a skill of quality 1
BOOST = 0.3
RESTATED_SPECS, CONDITIONS, FREE_NAMES = 6, 8, 3
TRANSFORMATIONS = 3
LEAST_SHARE = 0.25  # what was useless for other programs may be just what this one needs
JUDGED_RUNS = 10


def recalled(state: State, lab: Lab, store: str) -> list[Hit]:
    """Never the session's own skills."""
    job, failure, explored = state.job, state.failure, state.exploration
    if not (job.use_skills and failure):
        return []

    def bank() -> Bank:
        opened = open_bank(Path(job.src), remote=job.use_model, without={one.name for one in state.learned})
        for warning in opened.warnings:
            lab.warn(warning)
        return opened

    reasons = [gate.reason for patch in state.patches[:2] for gate in patch.gates if gate.verdict == "rejected"]
    kind_of_input = f"for {input_family(state.reproduction.input)} inputs" if state.reproduction else ""
    query = "\n".join([failure.headline, kind_of_input if store == "mutations" else explored.statement, *reasons])
    return lab.memo(
        ("recalled", store, query),
        lambda: lab.memo("bank", bank).retrieve(query, [store], project=job.project, bug_class=failure.kind),
    )


def steered(state: State, lab: Lab, nodes: Iterable[Node]) -> Iterator[Node]:
    """Functions are known by name, so only the same project's skills steer."""
    steers = {one.function: (hit, one) for hit, one in _effects(state, lab)[::-1] if hit.tier == "same project"}
    for node in nodes:
        hit, effect = steers.get(short_name(node.place.function), (None, Effect()))
        if hit and effect.steer:
            belief = min(1, node.belief + BOOST) if effect.steer == "boost" else node.belief / 4
            node = replace(node, belief=belief, reason=f"{node.reason} (the skill {hit.skill.name} moved it)")
        yield node


def transformations(state: State, lab: Lab) -> dict[str, str]:
    """Those that have given good pairs for this family of inputs, each with its skill."""
    return {str(one.header.facts.get("transformation")): one.name for one in _fitting(state, lab)[:TRANSFORMATIONS]}


def shares(state: State, lab: Lab) -> dict[str, float]:
    """How much of each transformation to run: as much as has reached the trigger in inputs of this family."""
    runs, near = Counter[str](), Counter[str]()
    for skill in _fitting(state, lab):
        with contextlib.suppress(msgspec.ValidationError):  # a hand edit
            for name, counts in msgspec.convert(
                skill.header.facts.get("yields", {}), dict[str, tuple[int, int]]
            ).items():
                near[name] += counts[0]
                runs[name] += counts[1]
    return {name: max(LEAST_SHARE, near[name] / count) for name, count in runs.items() if count >= JUDGED_RUNS}


def is_routine(state: State, lab: Lab) -> bool:
    """Whether the bugs most like this one were mostly mended by the first patch that the gates were shown."""
    past = [hit.skill.header.facts for hit in recalled(state, lab, "experiences") if hit.skill.shelf != "starter"]
    passed = sum(facts.get("first_patch_passed") is True for facts in past)
    return passed >= 2 and 2 * passed >= len(past)


def _fitting(state: State, lab: Lab) -> list[Skill]:
    kind = input_family(state.reproduction.input) if state.reproduction else ""
    skills = (hit.skill for hit in recalled(state, lab, "mutations"))
    return [one for one in skills if str(one.header.facts.get("family")).split()[:1] == kind.split()[:1]]


def restatements(state: State, lab: Lab, specs: list[RepairSpec]) -> dict[EditSpec, str]:
    """Conditions in the form that an engineer has preferred, each with its skill. They have yet to be probed."""
    found: dict[EditSpec, str] = {}
    for hit, effect in _effects(state, lab):
        for spec in specs[:RESTATED_SPECS] if effect.condition else ():
            assert effect.condition
            if (bound := matched(effect.condition.find, spec.condition)) is not None:
                sites = (one for one in state.contrast.sites if one.place == spec.place)
                names = [name for site in sites for name in site.expressions if matched("$1", name) is not None]
                free = [name for name in names if name not in bound.values()][:FREE_NAMES]
                for condition in fillings(effect.condition.write, bound, free):
                    found.setdefault(EditSpec(place=spec.place, condition=condition), hit.skill.name)
    return dict(list(found.items())[:CONDITIONS])


def ranked(state: State, lab: Lab, specs: list[RepairSpec]) -> list[RepairSpec]:
    """A RepairSpec's score stays as the evidence gave it. A skill is named only where it changed the order."""
    favours = [(spec, *_favour(state, lab, spec)) for spec in specs]
    order = sorted(range(len(specs)), key=lambda at: -specs[at].score * favours[at][1])
    if all(favour == 1 for _, favour, _ in favours):
        return specs
    return [replace(specs[at], skill=favours[at][2]) if rank < at else specs[at] for rank, at in enumerate(order)]


def with_effects(
    state: State, lab: Lab, rewritten: Callable[[Rewrite], Iterable[Candidate]], candidates: Iterable[Candidate]
) -> Iterator[Candidate]:
    effects = _effects(state, lab) if not any(spec.chosen for spec in state.specs) else []
    patterns = (
        changed(one, spec=replace(one.spec, skill=hit.skill.name))
        for hit, effect in effects
        if effect.patch
        for one in rewritten(effect.patch)
    )
    for one in (*patterns, *candidates):
        favour, skill = _favour(state, lab, one.spec, one.shape) if effects else (1, "")
        spec = replace(one.spec, skill=skill) if skill else one.spec
        yield one if favour == 1 else changed(one, moved=1 if favour > 1 else -1, spec=spec)


def _favour(state: State, lab: Lab, spec: RepairSpec, shape: str = "") -> tuple[float, str]:
    """The factor, and the skill that speaks most for it. Several that agree count once."""
    factors: dict[str, tuple[float, str]] = {}
    for hit, effect in _effects(state, lab):
        up = FAVOUR**hit.quality, hit.skill.name
        if effect.place and effect.place == role_of(state, spec.place.function):
            factors.setdefault("place", up)
        if hit.skill.name == spec.skill and (shape == "pattern" or spec.proposer == "skill"):
            factors.setdefault("form", up)
        if shape and shape in (effect.prefer_shape, effect.avoid_shape):
            factors.setdefault("shape", up if shape == effect.prefer_shape else (1 / up[0], ""))
    total = 1.0
    for factor, _ in factors.values():
        total *= factor
    return total, max(factors.values(), default=(1, ""))[1]


def _effects(state: State, lab: Lab) -> list[tuple[Hit, Effect]]:
    """Only of this kind of bug: a likeness of words is enough to show a skill to a model, but not to act on it."""
    kind = family(state.failure.kind) if state.failure else ""
    hits = (hit for hit in recalled(state, lab, "corrections") if family(hit.skill.header.bug_class) == kind)
    return [(hit, hit.skill.header.effect) for hit in hits if hit.skill.header.effect]
