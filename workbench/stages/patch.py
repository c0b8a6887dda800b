"""Patch: propose candidates, and keep those that the variants leave standing."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from workbench.experiment.candidate import Candidate, in_order
from workbench.experiment.lab import Lab
from workbench.experiment.screen import FINALISTS, Screening, screen
from workbench.experiment.survival import Inputs, Survivor
from workbench.facts.repair import Counts, Patch, RepairSpec
from workbench.facts.state import State
from workbench.propose.edits import Edits, edits_for
from workbench.stages import recall, rounds, taught
from workbench.stages.transitions import Event, Step
from workbench.stages.values import chain_probed, chain_table, subject_of


def patch(state: State, lab: Lab) -> Step:
    if state.job.patch is not None and not state.rejected:
        given = Patch(diff=state.job.patch, summary="The patch that was handed in", proposer="engineer")
        return Step(replace(state, patches=(given,)), "Judging the patch that was handed in.", Event.PROPOSED)
    lab.log.progress("Proposing patches")
    if earlier := taught.proposed_first(state, lab):
        return _repeated(state, lab, earlier)
    candidates = _candidates(state, lab)
    runs = state.runs + lab.clock.runs
    found = screen(subject_of(state, lab), candidates, _inputs(state, lab))
    patches = [replace(one, runs=runs) for one in _patches(state, lab, candidates, found)]
    note = f"{len(found.survivors)} of {len(candidates)} candidates stand up to the variants."
    if found.untried:
        note += f" {found.untried} were not tried."
    if state.aside:
        return rounds.joined(state, patches[0]) if patches else rounds.given_up(state, note)
    if not patches and (earlier := taught.proposed_last(state, lab)):
        return _repeated(state, lab, earlier)
    if not patches:
        return Step(replace(state, patches=state.set_aside), f"No patch: {note}", Event.DECIDED)
    note += f" First: {patches[0].summary}."
    if (spec := patches[0].spec) and spec.skill and not spec.chosen:
        note += f" The skill {spec.skill} speaks for it."
    return Step(replace(state, patches=(*patches, *state.set_aside)), note, Event.PROPOSED)


def _repeated(state: State, lab: Lab, earlier: Patch) -> Step:
    """It goes to the gates unscreened: they accepted it once, and may well allow more change than the screen does."""
    assert earlier.spec
    patches = (replace(earlier, runs=state.runs + lab.clock.runs), *state.set_aside)
    note = f"The skill {earlier.spec.skill} fits at {earlier.spec.place}, and its fix is tried."
    return Step(replace(state, patches=patches), note, Event.PROPOSED)


def _candidates(state: State, lab: Lab) -> list[Candidate]:
    """Likeliest first, and without those that were turned down."""
    proposed = _from_chosen(state, lab, state.chosen_spec) if state.chosen_spec else _from_all(state, lab)
    refused = [lab.sources.changes(one.diff) for one in state.set_aside]
    return [one for one in in_order(proposed) if not any(_gives(one, sources) for sources in refused)]


def _from_all(state: State, lab: Lab) -> list[Candidate]:
    edits = _edits(state, lab, [one for one in state.specs if one.standing != "ruled out"])
    return recall.with_effects(state, lab, edits.from_rewrite, edits.from_specs() + edits.from_code())


def _from_chosen(state: State, lab: Lab, chosen: RepairSpec) -> list[Candidate]:
    """A RepairSpec that the engineer has chosen is the only one that they are made from."""
    edits = _edits(state, lab, [replace(chosen, score=1)])
    proposed = edits.from_specs() + ([] if chosen.checkable else edits.from_code())
    return [one for one in proposed if one.spec.condition == chosen.condition]


def _edits(state: State, lab: Lab, specs: Sequence[RepairSpec]) -> Edits[Any]:
    assert state.exploration.trigger
    return edits_for(subject_of(state, lab), state.exploration.trigger, specs, chain_probed(state, lab))


def _gives(candidate: Candidate, sources: dict[str, bytes | None]) -> bool:
    files = {piece.function.source.file for piece in candidate.pieces}
    return files <= sources.keys() and candidate.sources().items() <= sources.items()


def _inputs(state: State, lab: Lab) -> Inputs:
    witnesses = (gate.witness.input for gate in state.rejections if gate.witness and not gate.another_fault)
    through = _through_trigger(state, lab)
    return Inputs(state.contrast.variants, through, frozenset(filter(None, witnesses)), state.exploration.is_tainted)


def _through_trigger(state: State, lab: Lab) -> list[bytes]:
    """The passing variants that reach it. If only failing runs can, those that come nearest to it count."""
    subject = subject_of(state, lab)
    table = chain_table(state, lab)
    trigger = state.exploration.trigger
    assert trigger
    function = subject.code.function(trigger)
    if not function:
        return []
    crash = table.failing[0]
    statement = function.statement_at(trigger.line)
    sites = [site for site in table.probed.sites if site.function is function and site.number in crash]
    for site in sorted(sites, key=lambda one: (one.statement != statement, -crash[one.number].clock)):
        _, passing = table.hits_at(site)
        if passing or not subject.bug.stops_every_run_there:
            return [state.contrast.variants[at].data for at in passing]
    return []


def _patches(state: State, lab: Lab, candidates: list[Candidate], found: Screening) -> list[Patch]:
    """With no survivor, one candidate may still go to the gates, which will say what is wrong with it."""
    if found.survivors:
        return [_of_survivor(state, lab, survivor) for survivor in found.survivors[:FINALISTS]]
    hopeful = found.uncovering
    was_shown = any(one.spec and one.spec.chosen for one in state.rejected)
    if state.chosen_spec and not (hopeful or was_shown):  # the engineer is shown why their RepairSpec fails, once
        hopeful = candidates
    return [_of_candidate(state, lab, candidate) for candidate in hopeful[:1]]


def _of_survivor(state: State, lab: Lab, survivor: Survivor) -> Patch:
    spec = survivor.candidate.spec
    if not spec.checkable:
        spec = replace(spec, counts=Counts(survivor.cured, survivor.cured, survivor.changed, survivor.compared))
    return replace(_of_candidate(state, lab, survivor.candidate), spec=spec, changed_runs=survivor.changed)


def _of_candidate(state: State, lab: Lab, candidate: Candidate) -> Patch:
    diff = lab.sources.diff_of(lab.sources.changes(state.base) | candidate.sources())
    spec = candidate.spec
    return Patch(diff=diff, summary=candidate.summary, shape=candidate.shape, spec=spec, proposer=_author(candidate))


def _author(candidate: Candidate) -> str:
    if candidate.shape == "pattern":
        return "skill"
    return "rules" if candidate.spec.proposer == "model" else candidate.spec.proposer
