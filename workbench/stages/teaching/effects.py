"""Draw from a correction what would hold in another program."""

from workbench.code import flow
from workbench.code.patterns import generalised
from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts import corrections as told
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.propose.edits import rewrite_of
from workbench.skills.effect import Effect, Rewrite
from workbench.stages.chain import node_named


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
            return Effect(patch=_pattern(lab, after.patch.diff))
    return Effect()


def role_of(state: State, function: str) -> str:
    node = node_named(state.exploration, function)
    return node.relation if node else ""


def _moved(state: State, old: RepairSpec | None, new: RepairSpec | None) -> str:
    was, now = (role_of(state, one.place.function) if one else "" for one in (old, new))
    return now if now != was else ""


def _condition(old: RepairSpec | None, new: RepairSpec) -> Rewrite | None:
    if new.proposer != "engineer" or not old or not old.checkable or old.condition == new.condition:
        return None
    names = {flow.root(name) for one in (old, new) for name in flow.variables_in(one.condition)}
    return Rewrite(*generalised(old.condition, new.condition, names))


def _pattern(lab: Lab, diff: bytes) -> Rewrite | None:
    code = lab.sources.code()
    changes = lab.sources.changes(diff)
    if len(changes) != 1:
        return None
    [(file, new)] = changes.items()
    return rewrite_of(code, file, new) if new and file in code.files else None
