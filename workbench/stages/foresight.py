"""What a correction would do, found out before it is made. None of it changes the session."""

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts.corrections import Correction
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec, Scope
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.propose.edits import edits_for
from workbench.skills.store import sync_learned
from workbench.stages.correct import correct
from workbench.stages.step import step
from workbench.stages.values import chain_probed, subject_of


def checks_by_scope(state: State, lab: Lab, place: Place) -> dict[Scope, str]:
    """For each scope, how a check before the line would give up. Nothing, if the line has no probe site."""
    if not (state.exploration.trigger and state.contrast.site_at(place)):
        return {}
    spec = RepairSpec(place=place, condition="holds", proposer="engineer")
    edits = edits_for(subject_of(state, lab), state.exploration.trigger, [spec], chain_probed(state, lab))
    found: dict[Scope, str] = {}
    for check in edits.checks([spec]):
        body = [line.strip() for piece in check.pieces if "holds" in piece.text for line in piece.text.split("\n")[1:]]
        found.setdefault(check.spec.scope, " ".join(line for line in body if line not in ("{", "}")))
    return found


def tried(state: State, lab: Lab, correction: Correction) -> tuple[str, State]:
    """How it fares against the evidence, and the state after the stages that it outdates. No model is asked."""
    if correction.stage is Stage.REPRODUCE:
        raise BadInput("It starts the repair again, so it cannot be judged beforehand.", "Take it; undo goes back.")
    after = correct(replace(state, job=replace(state.job, use_model=False)), correction, lab)
    sync_learned(after.learned, state.learned)
    fared = after.note
    reached = min(state.stage.position, Stage.LEARN.position)
    while not after.finished and after.stage.position < reached:
        after = step(after, lab)
    return fared, after
