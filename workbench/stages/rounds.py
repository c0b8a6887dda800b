"""Another round, on the patched tree, when a patch leaves a sibling or uncovers a second fault."""

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import Lab
from workbench.facts.contrast import Contrast, Variant
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import Reproduction, State
from workbench.runtime.wire import RunRequest
from workbench.stages.contrast import labelled

FAULTS = 6  # mended in one patch
KNOWN_PASSING = 120


def wants_another_round(patch: Patch) -> bool:
    return patch.proposer not in ("engineer", "model") and patch.faults < FAULTS and _witness(patch) is not None


def extended(state: State, lab: Lab, patch: Patch) -> State | None:
    """The state with a patch that mends the witness's fault too, if one is found."""
    from workbench.stages.step import STAGES  # a round is the same stages again

    assert state.reproduction
    data, signature = _witness(patch) or b"", baseline_of(state, lab).signature
    run = lab.patched(state, patch.diff).run(RunRequest(data, whole=True, leaks=True))
    if not (fault := signature.sibling(run) or run.failure):
        return None
    reproduction = Reproduction(toolchain=state.reproduction.toolchain, failure=fault, input=data, minimised=data)
    inner = State(job=state.job, base=patch.diff, reproduction=reproduction, stage=Stage.EXPLORE, rounds=1)
    lab.progress(f"Another round, for {fault.headline}")
    try:
        inner = replace(inner, contrast=Contrast(variants=_carried_over(state, inner, lab)))
        while inner.stage.position <= Stage.PATCH.position:
            inner = STAGES[inner.stage](inner, lab)
    except WorkbenchError:
        return None
    if not inner.patch:
        return None
    summary = f"{patch.summary.partition('; ')[0]}; mend {patch.faults} more fault{'s' * (patch.faults > 1)}"
    both = replace(patch, diff=inner.patch.diff, summary=summary, gates=(), siblings=(), faults=patch.faults + 1)
    note = f"Went round again for {fault.headline}. Added: {inner.patch.summary}."
    rejected = (one for one in state.patches if one.status == "rejected")
    return replace(state, patches=(both, *rejected), stage=Stage.VERIFY, note=note)


def _witness(patch: Patch) -> bytes | None:
    gate = next((one for one in patch.gates if one.verdict == "rejected"), None)
    return gate.witness.input if gate and gate.witness and gate.another_fault and not patch.refusal else None


def _carried_over(state: State, inner: State, lab: Lab) -> tuple[Variant, ...]:
    """What passed must still pass, and other witnesses may show the same new fault."""
    assert inner.reproduction
    known = [one for one in state.contrast.variants if one.outcome == "passes"][:KNOWN_PASSING]
    known += [one for one in state.contrast.variants if one.outcome == "other" and one.data != inner.reproduction.input]
    baseline = baseline_of(inner, lab)
    runs = baseline.program.run_all(baseline.quick(one.data) for one in known)
    return tuple(labelled(inner, lab, run, one.origin) for one, run in zip(known, runs, strict=True))
