"""How the story ends: the patch or those that fell, what is still unchecked, and the one next thing to do."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.facts.cause import next_step
from workbench.facts.repair import Confidence, Patch
from workbench.facts.state import State
from workbench.facts.verdict import NOT_ASKED
from workbench.handover.beats import missing_check
from workbench.handover.result import judged_patch

SHOWN_FALLEN = 3


class Fallen(NamedTuple):
    patch: Patch
    why: str


class Next(NamedTuple):
    words: str
    action: str  # the name of the app's key for it


def patch_told(state: State) -> Patch | None:
    """The one in force, or the latest if someone handed it in."""
    latest = next(iter(state.patches), None)
    return state.patch or judged_patch(state) or (latest if latest and latest.is_handed_in else None)


def fallen(state: State) -> list[Fallen]:
    """The best of those that are not delivered: candidates, and then those that got furthest through the gates."""
    rejected = sorted(state.rejected, key=lambda patch: -sum(gate.reason != NOT_ASKED for gate in patch.gates))
    return [Fallen(patch, why_it_fell(patch)) for patch in (*state.candidates, *rejected)[:SHOWN_FALLEN]]


def why_it_fell(patch: Patch) -> str:
    if patch.refusal:
        return f"Rejected by the engineer: {patch.refusal}"
    if gate := patch.rejection:
        return f"Rejected ({gate.name}): {gate.reason}"
    return "It stops the failure, but too little shows that it is the right fix."


def unchecked(state: State) -> list[str]:
    """In sentences."""
    patch = patch_told(state)
    if patch and patch.confidence and not patch.rejection:
        return list(_left_open(patch, patch.confidence)) or ["Only inputs unlike those that were run."]
    if not state.finished:
        return []
    found = [] if state.named_cause else ["No experiment has confirmed a cause."]
    if not state.candidates:
        return [*found, "No fix is known, nor what one would change or leave open."]
    return [*found, "Whether a candidate gives the right result."]


def _left_open(patch: Patch, confidence: Confidence) -> Iterator[str]:
    """What is missing is named without the advice on how to supply it, which the Patch pane has."""
    if lacking := [_lower(one.rpartition(": ")[0] or one) for one in confidence.missing]:
        yield f"No evidence yet: {'; '.join(lacking)}."
    if tally := patch.tally:
        yield from (*tally.doubts, *map(_sentence, tally.unchecked))
    idle = [gate.name for gate in patch.gates if gate.verdict == "not run"]
    if lacking and "tests" in idle:  # that is among them
        idle.remove("tests")
    if idle:
        yield f"Gates that could not run: {', '.join(idle)}."


def next_thing(state: State) -> Next:
    patch = patch_told(state)
    if state.is_out_of_time:
        return Next("Go on with more time.", "run_on")
    if state.problem:
        return Next(state.problem.next_step or "Correct the commands or the input.", "correct")
    if not state.finished:
        return Next(f"Run on from {state.stage.title()}.", "run_on")
    if state.accepted:
        return _before_merging(state.accepted)
    if patch and patch.rejection:
        return Next("Read the witness, and mend the patch.", "show_patch")
    return _what_would_help(state)


def _before_merging(patch: Patch) -> Next:
    if finding := next((one for one in patch.findings if one.place), None):
        return Next(f"Look at the {finding.kind} at {finding.place} before merging.", "show_patch")
    if patch.changes:
        return Next("Decide whether the results that change are right, then merge.", "show_patch")
    return Next("Read the patch, then apply it.", "apply")


def _what_would_help(state: State) -> Next:
    for patch in state.candidates:
        if patch.confidence and patch.confidence.missing:
            return Next(patch.confidence.missing[0], "correct")
    if spec := missing_check(state):
        return Next(f"Write a patch that ensures `{spec.condition}` before {spec.place}.", "open_code")
    return Next(next_step(state.specs, state.exploration, state.contrast), "correct")


def _lower(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:].removesuffix(".")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
