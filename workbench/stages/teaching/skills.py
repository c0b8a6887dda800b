"""Turn corrections and finished sessions into skills. Pure: `store.sync_learned` writes them."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Literal

from msgspec.structs import replace

from workbench.facts.corrections import Correction
from workbench.facts.learned import Learned
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.mutate.likeness import distance, input_family
from workbench.skills.effect import Effect
from workbench.skills.record import Header, block, code, parse, render
from workbench.stages.teaching.corrections import Facts, Teaching, patch_facts, place_facts, spec_facts, teaching_of

Source = Literal["engineer", "session"]

# Quality by outcome. A person's word counts for more than that of the gates alone.
CORRECTION_QUALITY = {"engineer": 0.8, "session": 0.6}
UNREPAIRED_QUALITY = 0.2
CONFIDENCE_QUALITY = {"high": 0.9, "medium": 0.7, "low": 0.5}
TITLE_CHARACTERS = 160
SLUG_CHARACTERS = 48
DIGEST_CHARACTERS = 8
NOT_MUTATIONS = {"", "reported", "minimised", "corpus", "sample", "engineer", "counterexample", "model"}
NOT_MUTATIONS |= {"challenger", "offered as valid", "shrunk"}


def from_correction(before: State, correction: Correction, after: State, effect: Effect | None = None) -> Learned:
    """`after.note` says how the correction fared against the evidence."""
    teaching = teaching_of(before, correction)
    facts = {"stage": correction.stage.value, "kind": type(correction).__name__}
    if correction.by:
        facts["by"] = correction.by
    feedback = "\n".join(filter(None, (correction.reason, after.note)))
    # Undoing this correction must not delete the file of an equal one, made in another session.
    unique = before.seconds, len(before.corrections), facts["kind"]
    return _correction_skill(before, teaching, "engineer", feedback, facts, effect or Effect(), (teaching, unique))


def from_fix(state: State, patch: Patch, effect: Effect) -> Learned:
    """From the accepted patch. The last attempt that was turned down on the way is its "before"."""
    assert state.failure
    assert state.mended
    cause = state.mended.cause
    before = next(iter(state.rejected), None)
    title = f"Fix the {state.failure.kind} as in {cause.place.function or cause.place.file}"
    teaching = Teaching(title, patch_facts(before) if before else {}, patch_facts(patch))
    author = author_of(patch)
    source: Source = "engineer" if author == "engineer" else "session"
    facts = {"stage": "verify", "kind": "fix", "author": author}
    feedback = f"{_objection(before)}\n{cause.sentence}" if before else cause.sentence
    return _correction_skill(state, teaching, source, feedback, facts, effect, patch.diff)


def author_of(patch: Patch) -> str:
    """A patch that was made from the engineer's RepairSpec, or their choice of one, is theirs."""
    return "engineer" if patch.spec and patch.spec.chosen else patch.proposer


def is_fix(skill: Learned) -> bool:
    return parse(skill.name, skill.store, skill.text).header.facts.get("kind") == "fix"


def revised(skill: Learned, **header: object) -> Learned:
    record = parse(skill.name, skill.store, skill.text)
    return replace(skill, text=render(replace(record.header, **header), record.body))


def from_session(state: State) -> tuple[Learned, ...]:
    if not state.failure:
        return ()
    return tuple(filter(None, (_experience(state), _mutation_skill(state))))


def _correction_skill(
    state: State, teaching: Teaching, source: Source, feedback: str, facts: Facts, effect: Effect, identity: object
) -> Learned:
    """One without an effect changes no later session, so it is only kept as an experience, for people and models."""
    sections = {
        "Rejected": _listed(teaching.rejected),
        "Feedback": feedback and block(feedback),
        "Accepted": _listed(teaching.accepted),
    }
    facts = facts | {"rejected": _without_diff(teaching.rejected), "accepted": _without_diff(teaching.accepted)}
    quality = CORRECTION_QUALITY[source]
    if effect == Effect():
        return _learned(state, "experiences", teaching.title, source, quality, facts, sections, identity)
    skill = _learned(state, "corrections", teaching.title, source, quality, facts, sections, identity)
    return revised(skill, effect=effect)


def _objection(patch: Patch) -> str:
    gate = patch.rejection
    return f"{gate.name}: {gate.reason}" if gate else patch.refusal


def _kind_of(patch: Patch) -> str:
    source = "model's" if patch.proposer == "model" else "given"
    words = f"The {patch.shape or source} patch"
    return f"{words} at {patch.spec.place}" if patch.spec else words


def _mutation_skill(state: State) -> Learned | None:
    contrast = state.contrast
    tried = Counter((v.origin, v.outcome) for v in contrast.variants if v.origin not in NOT_MUTATIONS)
    if not tried or contrast.crashing is None or contrast.twin is None:
        return None
    crashing = contrast.variants[contrast.crashing]
    twin = contrast.variants[contrast.twin]
    outcomes = {name: {side: tried[name, side] for side in ("fails", "passes", "other")} for name, _ in tried}

    def pairs(name: str) -> tuple[int, int]:
        return min(tried[name, "fails"], tried[name, "passes"]), tried[name, "passes"]

    ranked = sorted(outcomes, key=pairs, reverse=True)
    best = twin.origin if twin.origin in outcomes else ranked[0]
    family = input_family(crashing.data)
    apart = distance(crashing.data, twin.data)
    facts: Facts = {"family": family, "suffix": PurePath(state.job.input_name).suffix, "transformation": best}
    facts |= {"twin_distance": apart, "outcomes": outcomes}
    facts["yields"] = {one.transformation: [one.near, one.runs] for one in contrast.yields}
    rows = [
        f"- {code(name)}: " + "{fails} fail, {passes} pass, {other} fail otherwise".format(**outcomes[name])
        for name in ranked
    ]
    sections = {"Twin": f"Made by {code(twin.origin)}, at distance {apart}.", "Outcomes": "\n".join(rows)}
    title = f"For {family} inputs, {best}"
    return _learned(state, "mutations", title, "session", _quality(state), facts, sections, (family, best))


def _experience(state: State) -> Learned:
    assert state.failure
    patch = state.accepted
    facts: Facts = {"repaired": bool(patch), "runs": state.runs, "trigger": place_facts(state.exploration.trigger)}
    helped: set[str] = set()
    if patch:
        summary = patch.summary or "A given patch was accepted"
        rationale = _rationale(patch.spec) | patch_facts(patch)
        facts |= {"shape": patch.shape, "runs_to_patch": patch.runs, "spec": spec_facts(patch.spec)}
        helped = _skills_behind([patch])
    else:
        summary = "No patch was accepted"
        rationale = _rationale(state.best_spec)
    misled = _skills_behind(state.rejected) - helped
    if helped:
        facts["helped"] = sorted(helped)
    if misled:
        facts["misled"] = sorted(misled)
    sections = {
        "Summary": code(summary),
        "Analysis": _listed(_analysis(state)),
        "Repair rationale": _listed(rationale),
        "Trajectory": _trajectory(state),
        "Reflection": _reflection(state),
    }
    identity = state.failure.headline, patch and patch.diff, *sorted(misled)
    title = f"{state.failure.headline}: {summary}"
    return _learned(state, "experiences", title, "session", _quality(state), facts, sections, identity)


def _skills_behind(patches: Iterable[Patch]) -> set[str]:
    return {patch.spec.skill for patch in patches if patch.spec} - {""}


def _analysis(state: State) -> Facts:
    explored = state.exploration
    return place_facts(explored.trigger) | {
        "statement": explored.statement,
        "chain": " > ".join(place.function for place in explored.chain),
        "variables": ", ".join(explored.variables),
    }


def _rationale(spec: RepairSpec | None) -> Facts:
    if not spec:
        return {}
    return spec_facts(spec) | {"cause": spec.cause, "evidence": spec.counts}


def _trajectory(state: State) -> str:
    visited = len(state.exploration.visited)
    lines = [
        f"- Functions examined: {visited}. Variants: {len(state.contrast.variants)}. RepairSpecs: {len(state.specs)}.",
        f"- Runs: {state.runs}, in {state.seconds:.0f} s.",
        *(f"- The engineer corrected {correction.stage.title()}." for correction in state.corrections),
    ]
    for patch in state.rejected:
        lines.append(f"- Rejected {code(patch.summary or _kind_of(patch))}: {code(_objection(patch))}")
    return "\n".join(lines)


def _reflection(state: State) -> str:
    patch = state.accepted
    if not patch:
        return ""
    trigger = state.exploration.trigger
    lines = []
    if patch.spec and trigger and patch.spec.place.function != trigger.function:
        lines.append(f"- The fix belongs in {code(patch.spec.place.function)}, not where the failure fires.")
    if patch.confidence:
        lines.append(f"- Confidence was {patch.confidence.level}.")
        lines += [f"- Not checked: {code(what)}" for what in patch.confidence.unchecked]
    return "\n".join(lines)


def _quality(state: State) -> float:
    if not state.accepted:
        return UNREPAIRED_QUALITY
    return CONFIDENCE_QUALITY[state.accepted.confidence.level if state.accepted.confidence else "low"]


def _learned(
    state: State,
    store: str,
    title: str,
    source: Source,
    quality: float,
    facts: Facts,
    sections: dict[str, str],
    identity: object,
) -> Learned:
    """Equal `identity` in one project and bug class gives an equal name, so a repeated repair adds no file."""
    project = state.job.project
    title = " ".join(title.split())[:TITLE_CHARACTERS]
    bug_class = ""
    if state.failure:
        bug_class = state.failure.kind
        sections = {"Failure": code(state.failure.headline)} | sections
    header = Header(title=title, project=project, bug_class=bug_class, source=source, quality=quality, facts=facts)
    body = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    slug = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:SLUG_CHARACTERS].strip("-")
    digest = hashlib.sha256(ascii((project, bug_class, identity)).encode()).hexdigest()[:DIGEST_CHARACTERS]
    return Learned(f"{slug}-{digest}", store, render(header, body))


def _without_diff(facts: Facts) -> Facts:
    return {name: value for name, value in facts.items() if name != "diff" and value != ""}


def _listed(facts: Facts) -> str:
    items = "\n".join(f"- {name}: {code(value)}" for name, value in _without_diff(facts).items())
    return "\n\n".join(filter(None, (items, facts.get("diff") and block(facts["diff"], "diff"))))
