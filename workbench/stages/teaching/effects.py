"""Draw from a correction what would hold in another program."""

from workbench.code import flow
from workbench.code.patterns import generalised
from workbench.code.source import short_name
from workbench.experiment.lab import Lab
from workbench.facts import corrections as told
from workbench.facts.cause import Mended
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.propose.edits import rewrite_of
from workbench.skills.effect import Effect, Rewrite
from workbench.skills.learning import edits_of
from workbench.stages.chain import node_named


def effect_of(before: State, correction: told.Correction, after: State) -> Effect:
    """What it changes in later sessions by itself. A patch teaches its own lesson, once it is accepted."""
    proposed = _proposed(before)
    match correction:
        case told.SteerNode(function=function, action=action):
            return Effect(steer="prune" if action == "prune" else "boost", function=short_name(function))
        case told.ChooseSpec() | told.EditSpec():
            chosen = after.specs[0]
            if chosen.counts.failing_broken < chosen.counts.failing:  # the evidence spoke against it
                return Effect()
            return Effect(place=_moved(before, proposed, chosen), condition=_condition(proposed, chosen))
        case told.ChoosePatch(index=index):
            return _preference(before, before.patches[index])
        case told.RejectPatch(index=index):
            return Effect(avoid_shape=before.patches[index].shape)
    return Effect()


def effect_of_fix(state: State, lab: Lab, mended: Mended, author: str) -> Effect:
    """The whole diff; and, unless the rules can find it again, its one changed statement for other surroundings."""
    edits = edits_of(lab.sources.code(), lab.sources.changes(mended.diff), mended.cause.place)
    rewrite = _pattern(lab, mended.diff) if author != "rules" else None
    if not rewrite:
        return Effect(edits=edits)
    return Effect(edits=edits, patch=rewrite, role=role_of(state, mended.cause.place.function) or "unexplored")


def role_of(state: State, function: str) -> str:
    node = node_named(state.exploration, function)
    return node.relation if node else ""


def _proposed(state: State) -> RepairSpec | None:
    if state.patch and state.patch.spec:
        return state.patch.spec
    return state.best_spec


def _preference(state: State, chosen: Patch) -> Effect:
    place = _moved(state, _proposed(state), chosen.spec)
    old_shape = state.patch.shape if state.patch else ""
    if chosen.shape == old_shape:
        return Effect(place=place)
    return Effect(place=place, prefer_shape=chosen.shape, avoid_shape=old_shape)


def _moved(state: State, old: RepairSpec | None, new: RepairSpec | None) -> str:
    """The role of the new place, if it is another than the old one's."""
    if not new:
        return ""
    role = role_of(state, new.place.function)
    if old and role_of(state, old.place.function) == role:
        return ""
    return role


def _condition(old: RepairSpec | None, new: RepairSpec) -> Rewrite | None:
    if new.proposer != "engineer" or not old or not old.checkable or old.condition == new.condition:
        return None
    if not set(flow.variables_in(old.condition)) & set(flow.variables_in(new.condition)):
        return None  # the old one was another guess, and not the same condition in other words
    variables = flow.variables_in(old.condition) + flow.variables_in(new.condition)
    return Rewrite(*generalised(old.condition, new.condition, set(map(flow.root, variables))))


def _pattern(lab: Lab, diff: bytes) -> Rewrite | None:
    code = lab.sources.code()
    changes = lab.sources.changes(diff)
    if len(changes) != 1:
        return None
    [(file, new)] = changes.items()
    return rewrite_of(code, file, new) if new and file in code.files else None
