"""Draw from a correction what would hold in another program."""

from workbench.code import flow
from workbench.code.patterns import generalised
from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts import corrections as told
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.skills.effect import Effect, Rewrite


def effect_of(before: State, correction: told.Correction, after: State, lab: Lab) -> Effect:
    proposed = before.patch.spec if before.patch and before.patch.spec else next(iter(before.specs), None)
    match correction:
        case told.SteerNode(function=function, action=action):
            return Effect(steer="prune" if action == "prune" else "boost", function=short_name(function))
        case told.ChooseSpec() | told.EditSpec():
            chosen = after.specs[0]
            if chosen.counts.failing_broken < chosen.counts.failing:  # the evidence spoke against it
                return Effect()
            return Effect(place=_moved(before, proposed, chosen), condition=_condition(proposed, chosen))
        case told.ChoosePatch(index=index):
            patch, old = before.patches[index], before.patch or Patch(diff=b"")
            shapes = {"prefer_shape": patch.shape, "avoid_shape": old.shape} if patch.shape != old.shape else {}
            return Effect(place=_moved(before, proposed, patch.spec), **shapes)  # type: ignore[arg-type]
        case told.RejectPatch(index=index):
            return Effect(avoid_shape=before.patches[index].shape)
        case told.EditPatch() if after.patch and after.patch.proposer == "engineer":
            return Effect(patch=_pattern(before, lab, after.patch.diff))
    return Effect()


def role_of(state: State, function: str) -> str:
    nodes = (one for one in state.exploration.nodes if short_name(one.place.function) == short_name(function))
    return next((one.relation for one in nodes), "")


def _moved(state: State, old: RepairSpec | None, new: RepairSpec | None) -> str:
    was, now = (role_of(state, one.place.function) if one else "" for one in (old, new))
    return now if now != was else ""


def _condition(old: RepairSpec | None, new: RepairSpec) -> Rewrite | None:
    if new.proposer != "engineer" or not old or not old.checkable or old.condition == new.condition:
        return None
    names = {flow.root(name) for one in (old, new) for name in flow.variables_in(one.condition)}
    return Rewrite(*generalised(old.condition, new.condition, names))


def _pattern(state: State, lab: Lab, diff: bytes) -> Rewrite | None:
    code, changes = lab.code(state), lab.changes(diff)
    if len(changes) != 1:
        return None
    [(file, new)] = changes.items()
    return lab.language(state).rewrite_of(code, file, new) if new and file in code.files else None
