"""Verify: one gate a step. A rejection's witness goes back into the evidence."""

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.judge import GATES
from workbench.judge.again import look_alikes
from workbench.judge.confidence import confidence_in
from workbench.judge.patch_check import check_of
from workbench.stages.contrast import owes_variants, with_variant
from workbench.stages.rounds import wants_another_round

ROUNDS = 8
LEADING_SPECS = 3


def verify(state: State, lab: Lab) -> State:
    old = state.patch
    assert old
    check = check_of(state, lab, old.diff)
    for name in PATCH_GATES[len(check.heard) : len(old.gates)]:  # after a resume, the tally is counted again
        check.heard[name] = GATES[name](check)
    name = PATCH_GATES[len(old.gates)]
    gate = check.heard[name] = check.heard.get(name) or GATES[name](check)
    patch = replace(old, gates=(*old.gates, gate))
    note = f"{name.capitalize()}: {gate.verdict}. {gate.reason}"
    if patch.status == "accepted":
        causes = {short_name(one.place.function) for one in state.specs[:LEADING_SPECS]}
        at_cause = not causes or any(one.short_name in causes for one in check.functions)
        handed_in = patch.proposer in ("engineer", "model")
        # The rules add room only for what the code shows to be missing.
        only_room = handed_in and check.only_adds_room
        at_sink = any(node.weakness for node in state.exploration.nodes)
        confidence = confidence_in(
            patch, check.tally, handed_in=handed_in, at_cause=at_cause, only_room=only_room, at_sink=at_sink
        )
        changed = len(check.tally.changed)
        patch = replace(patch, confidence=confidence, siblings=tuple(look_alikes(check)), changed_runs=changed)
        specs = (*filter(None, [patch.spec]), *(one for one in state.specs if not _same(one, patch)))
        state = replace(state, specs=specs, stage=Stage.LEARN)
        note += f" The patch is accepted, with {confidence.level} confidence."
    state = replace(state, patches=tuple(patch if one is old else one for one in state.patches), note=note)
    return _after_rejection(state, lab, patch, gate) if gate.verdict == "rejected" else state


def _same(spec: RepairSpec, patch: Patch) -> bool:
    return patch.spec is not None and (spec.place, spec.condition) == (patch.spec.place, patch.spec.condition)


def _after_rejection(state: State, lab: Lab, patch: Patch, gate: Gate) -> State:
    unjudged = (
        Gate(name, "not run", "An earlier gate rejected the patch.") for name in PATCH_GATES[len(patch.gates) :]
    )
    patch, judged = replace(patch, gates=(*patch.gates, *unjudged)), patch
    others = tuple(one for one in state.patches if one is not judged)
    rejected = (patch, *(one for one in others if one.status == "rejected"))
    data = gate.witness.input if gate.witness else None
    if data is not None:
        state = with_variant(state, lab, data, "counterexample")
    state = replace(state, rounds=state.rounds + 1, patches=rejected)
    if (patch.proposer == "engineer" and patch.spec is None) or state.rounds >= ROUNDS:
        return replace(state, stage=Stage.LEARN)
    if wants_another_round(patch):
        return replace(state, stage=Stage.PATCH)
    if data is None and (waiting := tuple(one for one in others if one.status == "proposed")):
        return replace(state, patches=(*waiting, *rejected))
    return replace(state, stage=Stage.CONTRAST if owes_variants(state, lab) else Stage.SPECIFY)
