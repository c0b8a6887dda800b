"""A further round, on the patched tree, when a patch leaves a sibling or uncovers a second fault.

It is the same stages again, step by step. Meanwhile, what is known of the reported failure is put aside.
"""

from msgspec.structs import replace

from workbench.experiment import run
from workbench.experiment.lab import Lab
from workbench.facts.contrast import Contrast, Variant
from workbench.facts.corrections import AddProbe, EditSpec, NameTrigger
from workbench.facts.exploration import Exploration
from workbench.facts.repair import Patch
from workbench.facts.reproduction import Reproduction
from workbench.facts.state import Round, State
from workbench.stages.transitions import Event, Step
from workbench.stages.values import subject_of

FAULTS = 6  # mended in one patch
KNOWN_PASSING = 120


def begun(state: State, lab: Lab, note: str) -> Step | None:
    """For the first of the state's patches, which a gate has just rejected. None if no round could help it."""
    assert state.reproduction
    patch = state.patches[0]
    gate = patch.rejection
    data = gate.witness.input if gate and gate.witness and gate.another_fault else None
    if data is None or patch.faults >= FAULTS:
        return None
    subject = subject_of(state, lab)
    fault = run.fault_in(subject, run.run(subject, [data], patch.diff)[0])
    if not fault:
        return None
    reproduction = Reproduction(toolchain=state.reproduction.toolchain, failure=fault, input=data, minimised=data)
    inner = replace(
        state,
        aside=_aside(state),
        base=patch.diff,
        reproduction=reproduction,
        exploration=Exploration(),
        specs=(),
        patches=(),
        suggested=(),
    )
    inner = replace(inner, contrast=Contrast(variants=_carried_over(state, inner, lab)))
    return Step(inner, f"{note} Another round begins on the patched code, for {fault.headline}.", Event.NEW_FAILURE)


def joined(state: State, addition: Patch) -> Step:
    """Back at the reported failure, with one patch that mends this round's fault too."""
    assert state.failure
    outer = left(state)
    first = outer.patches[0]
    others = f"the {state.failure.kind} at {state.exploration.trigger}"
    if first.faults > 1:
        others = f"{first.faults} faults that it led to"
    summary = f"{first.summary.partition('; ')[0]}; also mend {others}"
    both = replace(first.unjudged, diff=addition.diff, summary=summary, faults=first.faults + 1)
    note = f"Went round again for {state.failure.headline}. Added: {addition.summary}."
    return Step(replace(outer, patches=(both, *outer.patches)), note, Event.PROPOSED)


def given_up(state: State, why: str) -> Step:
    return Step(left(state), f"The further round gave no patch. {why}", Event.NEW_WITNESS)


def left(state: State) -> State:
    """Back at the reported failure. A round's corrections that name a line of the patched code end with it."""
    aside = state.aside
    if not aside:
        return state
    lasting = (one for one in state.own_corrections if not isinstance(one, AddProbe | EditSpec | NameTrigger))
    return replace(
        state,
        aside=None,
        base=b"",
        reproduction=aside.reproduction,
        exploration=aside.exploration,
        contrast=aside.contrast,
        specs=aside.specs,
        patches=aside.patches,
        suggested=aside.suggested,
        corrections=(*state.corrections[: aside.corrections], *lasting),
    )


def _aside(state: State) -> Round:
    assert state.reproduction
    return Round(
        reproduction=state.reproduction,
        exploration=state.exploration,
        contrast=state.contrast,
        specs=state.specs,
        patches=state.patches,
        suggested=state.suggested,
        corrections=len(state.corrections),
    )


def _carried_over(outer: State, inner: State, lab: Lab) -> tuple[Variant, ...]:
    """What passed must still pass, and other witnesses may show the same new fault."""
    subject = subject_of(inner, lab)
    known = [one for one in outer.contrast.variants if one.outcome == "passes"][:KNOWN_PASSING]
    known += [one for one in outer.contrast.variants if one.outcome == "other" and one.data != subject.input]
    runs = subject.program.run_all(subject.baseline.quick(one.data) for one in known)
    pairs = zip(known, runs, strict=True)
    return tuple(run.labelled(subject, new, old.origin, subject.bug.place) for old, new in pairs)
