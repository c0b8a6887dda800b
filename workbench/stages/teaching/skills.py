"""Turn corrections and finished sessions into skills. Pure: `store.sync_learned` writes them."""

import hashlib
import re
from collections import Counter
from pathlib import PurePath
from typing import Literal

from msgspec.structs import replace

from workbench.facts.corrections import Correction
from workbench.facts.learned import Learned
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.mutate.likeness import distance, input_family
from workbench.skills.effect import Effect
from workbench.skills.record import Header, block, code, parse, render
from workbench.stages.teaching.corrections import Facts, Teaching, patch_facts, place_facts, spec_facts, teaching_of

# Quality by outcome. A person's word counts for more than a gate's, which shows only what was wrong.
ENGINEER_QUALITY, GATE_QUALITY, UNREPAIRED_QUALITY = 0.8, 0.6, 0.2
CONFIDENCE_QUALITY = {"high": 0.9, "medium": 0.7, "low": 0.5}
NOT_MUTATIONS = {"", "reported", "minimised", "corpus", "sample", "engineer", "counterexample", "model"}


def from_correction(before: State, correction: Correction, after: State, effect: Effect | None = None) -> Learned:
    """`after.note` says how the correction fared against the evidence."""
    teaching = teaching_of(before, correction)
    facts = {"stage": correction.stage.value, "kind": type(correction).__name__}
    facts |= {"by": correction.by} if correction.by else {}
    feedback = "\n".join(filter(None, (correction.reason, after.note)))
    # Undoing this correction must not delete the file of an equal one, made in another session.
    unique = before.seconds, len(before.corrections)
    skill = _correction_skill(before, teaching, "engineer", feedback, facts, unique)
    return revised(skill, effect=effect) if effect and effect != Effect() else skill


def from_failed_patch(state: State, diff: bytes, feedback: str) -> Learned:
    """A coding agent's edit, after which the failure was still there."""
    teaching = Teaching("An agent's patch did not cure it", patch_facts(Patch(diff=diff, proposer="agent")), {})
    return _correction_skill(state, teaching, "gate", feedback, {"stage": "verify", "kind": "agent"})


def revised(skill: Learned, **header: object) -> Learned:
    record = parse(skill.name, skill.store, skill.text)
    return replace(skill, text=render(replace(record.header, **header), record.body))


def from_session(state: State) -> tuple[Learned, ...]:
    if not state.failure:
        return ()
    return tuple(filter(None, (_experience(state), _mutation_skill(state), _rejection_skill(state))))


def _correction_skill(
    state: State,
    teaching: Teaching,
    source: Literal["engineer", "gate"],
    feedback: str,
    facts: Facts,
    unique: object = "",
) -> Learned:
    sections = {
        "Rejected": _listed(teaching.rejected),
        "Feedback": feedback and block(feedback),
        "Accepted": _listed(teaching.accepted),
    }
    facts = facts | {"rejected": _without_diff(teaching.rejected), "accepted": _without_diff(teaching.accepted)}
    quality = ENGINEER_QUALITY if source == "engineer" else GATE_QUALITY
    return _learned(state, "corrections", teaching.title, source, quality, facts, sections, (teaching, unique))


def _rejection_skill(state: State) -> Learned | None:
    """From the best-ranked patch that a gate turned down on the way to the accepted one."""
    rejections = ((patch, gate) for patch in state.patches for gate in patch.gates if gate.verdict == "rejected")
    if not state.accepted or not (first := next(rejections, None)):
        return None
    patch, gate = first
    title = f"{_kind_of(patch)} failed the {gate.name} gate; {_kind_of(state.accepted).lower()} passed"
    teaching = Teaching(title, patch_facts(patch), patch_facts(state.accepted))
    feedback = "\n".join((gate.reason, gate.witness.happened if gate.witness else ""))
    return _correction_skill(state, teaching, "gate", feedback, {"stage": "verify", "kind": "gate", "gate": gate.name})


def _kind_of(patch: Patch) -> str:
    kind = patch.shape or ("model's" if patch.proposer == "model" else "given")
    return f"The {kind} patch" + (f" at {patch.spec.place}" if patch.spec else "")


def _mutation_skill(state: State) -> Learned | None:
    contrast = state.contrast
    tried = Counter((v.origin, v.outcome) for v in contrast.variants if v.origin not in NOT_MUTATIONS)
    if not tried or contrast.crashing is None or contrast.twin is None:
        return None
    crashing, twin = contrast.variants[contrast.crashing], contrast.variants[contrast.twin]
    outcomes = {name: {side: tried[name, side] for side in ("fails", "passes", "other")} for name, _ in tried}

    def pairs(name: str) -> tuple[int, int]:
        return min(tried[name, "fails"], tried[name, "passes"]), tried[name, "passes"]

    ranked = sorted(outcomes, key=pairs, reverse=True)
    best = twin.origin if twin.origin in outcomes else ranked[0]
    family, apart = input_family(crashing.data), distance(crashing.data, twin.data)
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
    patch, explored = state.accepted, state.exploration
    spec = patch.spec if patch else next(iter(state.specs), None)
    chain = " > ".join(place.function for place in explored.chain)
    analysis = place_facts(explored.trigger) | {"statement": explored.statement, "chain": chain}
    analysis["variables"] = ", ".join(explored.variables)
    facts: Facts = {"repaired": bool(patch), "runs": state.runs, "trigger": place_facts(explored.trigger)}
    if patch:
        facts |= {"shape": patch.shape, "runs_to_patch": patch.runs, "spec": spec_facts(spec) if spec else {}}
    helped = {patch.spec.skill} - {""} if patch and patch.spec else set()
    misled = {one.spec.skill for one in state.patches if one.spec and one.status == "rejected"} - helped - {""}
    facts |= {name: sorted(skills) for name, skills in (("helped", helped), ("misled", misled)) if skills}
    summary = (patch.summary or "A given patch was accepted") if patch else "No patch was accepted"
    rationale = spec_facts(spec) | {"cause": spec.cause, "evidence": spec.counts} if spec else {}
    sections = {
        "Summary": code(summary),
        "Analysis": _listed(analysis),
        "Repair rationale": _listed(rationale | (patch_facts(patch) if patch else {})),
        "Trajectory": _trajectory(state),
        "Reflection": _reflection(state),
    }
    identity = state.failure.headline, patch and patch.diff, *sorted(misled)
    title = f"{state.failure.headline}: {summary}"
    return _learned(state, "experiences", title, "session", _quality(state), facts, sections, identity)


def _trajectory(state: State) -> str:
    visited = sum(node.status == "visited" for node in state.exploration.nodes)
    lines = [
        f"- Functions examined: {visited}. Variants: {len(state.contrast.variants)}. RepairSpecs: {len(state.specs)}.",
        f"- Runs: {state.runs}, in {state.seconds:.0f} s.",
        *(f"- The engineer corrected {correction.stage.title()}." for correction in state.corrections),
    ]
    for patch in state.patches:
        reasons = [patch.refusal, *(f"{g.name}: {g.reason}" for g in patch.gates if g.verdict == "rejected")]
        lines += [f"- Rejected {code(patch.summary or _kind_of(patch))}: {code(why)}" for why in filter(None, reasons)]
    return "\n".join(lines)


def _reflection(state: State) -> str:
    patch, trigger = state.accepted, state.exploration.trigger
    lines = []
    if patch and patch.spec and trigger and patch.spec.place.function != trigger.function:
        lines.append(f"- The fix belongs in {code(patch.spec.place.function)}, not where the failure fires.")
    if patch and patch.confidence:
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
    source: Literal["engineer", "gate", "session"],
    quality: float,
    facts: Facts,
    sections: dict[str, str],
    identity: object,
) -> Learned:
    """Equal `identity` in one project and bug class gives an equal name, so a repeated repair adds no file."""
    project, failure, title = state.job.project, state.failure, " ".join(title.split())[:160]
    bug_class = failure.kind if failure else ""
    header = Header(title=title, project=project, bug_class=bug_class, source=source, quality=quality, facts=facts)
    sections = {"Failure": code(failure.headline) if failure else ""} | sections
    body = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    slug = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:48].strip("-")
    digest = hashlib.sha256(ascii((project, bug_class, identity)).encode()).hexdigest()[:8]
    return Learned(f"{slug}-{digest}", store, render(header, body))


def _without_diff(facts: Facts) -> Facts:
    return {name: value for name, value in facts.items() if name != "diff" and value != ""}


def _listed(facts: Facts) -> str:
    items = "\n".join(f"- {name}: {code(value)}" for name, value in _without_diff(facts).items())
    return "\n\n".join(filter(None, (items, facts.get("diff") and block(facts["diff"], "diff"))))
