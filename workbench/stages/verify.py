"""Verify: one gate a step. A rejection's witness goes back into the evidence."""

from msgspec.structs import replace

from workbench.experiment.focus import focus_of
from workbench.experiment.lab import Lab
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.repair import Patch, Tally
from workbench.facts.state import State
from workbench.facts.verdict import NOT_ASKED
from workbench.judge import Evidence, run_gate
from workbench.judge.change import Change
from workbench.judge.confidence import confidence_in
from workbench.stages import rounds, taught
from workbench.stages.contrast import with_variant
from workbench.stages.specify import without
from workbench.stages.transitions import Event, Step
from workbench.stages.values import chain_probed, subject_of

REJECTIONS = 8  # after which the workbench stops proposing
CANDIDATES = 2  # likewise; what one lacks, the next mostly lacks too


def verify(state: State, lab: Lab) -> Step:
    old = state.patch
    assert old
    patch = old if old.tally else old.unjudged  # format 1 did not keep what the gates had counted
    subject = subject_of(state, lab)
    focus = focus_of(subject, chain_probed(state, lab), state.contrast.variants)
    evidence = Evidence(state.contrast.variants, state.exploration, focus)
    gate, tally = run_gate(PATCH_GATES[len(patch.gates)], subject, patch.diff, evidence, patch.tally or Tally())
    patch = replace(patch, gates=(*patch.gates, gate), tally=tally)
    others = state.patches_but(old)
    note = f"{gate.name.capitalize()}: {gate.verdict}. {gate.reason}"
    if patch.status == "accepted":
        return _accepted(replace(state, patches=others), lab, patch, note)
    if patch.status == "rejected":
        return _rejected(replace(state, patches=others), lab, patch, note)
    return Step(replace(state, patches=(patch, *others)), note)


def _accepted(state: State, lab: Lab, patch: Patch, note: str) -> Step:
    tally = patch.tally
    assert tally
    confidence = confidence_in(Change(lab.sources, patch.diff), patch.gates, tally, state.exploration)
    alike = tuple(one.place for one in tally.findings if one.place and one.kind != "older fault")
    patch = replace(patch, confidence=confidence, siblings=alike, changed_runs=tally.changed)
    if confidence.level == "low" and not (patch.is_handed_in or taught.was_accepted_here(state, lab, patch)):
        return _withheld(state, replace(patch, is_withheld=True), note)
    return delivered(state, patch, f"{note} The patch is accepted, with {confidence.level} confidence.")


def delivered(state: State, patch: Patch, note: str) -> Step:
    own = [patch.spec] if patch.spec else []
    state = replace(state, patches=(patch, *state.patches_but(patch)), specs=(*own, *without(state.specs, own)))
    return Step(state, note, Event.DECIDED)


def _withheld(state: State, patch: Patch, note: str) -> Step:
    """The verdict is the same for anyone's patch. But the workbench offers its own only with a reason."""
    waiting = [one for one in state.patches if one.status == "proposed"]
    state = replace(state, rounds=state.rounds + 1, patches=(*state.candidates, patch, *state.rejected))
    note += " No gate rejects it, but its confidence is low, so it is only a candidate."
    if len(state.candidates) >= CANDIDATES or state.rounds >= REJECTIONS:
        return Step(state, note, Event.DECIDED)
    if waiting:
        return Step(replace(state, patches=(*waiting, *state.patches)), note)
    return Step(state, note, Event.OUT_OF_PATCHES)


def _rejected(state: State, lab: Lab, patch: Patch, note: str) -> Step:
    witness = patch.gates[-1].witness
    data = witness.input if witness else None
    unjudged = (Gate(name, "not run", NOT_ASKED) for name in PATCH_GATES[len(patch.gates) :])
    patch = replace(patch, gates=(*patch.gates, *unjudged))
    waiting = [one for one in state.patches if one.status == "proposed"]
    state = replace(state, rounds=state.rounds + 1, patches=(patch, *state.set_aside))
    if data is not None:
        state = with_variant(state, lab, data, "counterexample")
    if patch.is_handed_in or state.rounds >= REJECTIONS:  # whoever hands one in is waiting for its verdict
        return Step(state, note, Event.DECIDED)
    if further := rounds.begun(state, lab, note):
        return further
    if data is None and waiting:  # there is nothing new to hold them to
        return Step(replace(state, patches=(*waiting, *state.patches)), note)
    return Step(state, note, Event.NEW_WITNESS)
