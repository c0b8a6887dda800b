"""Specify: rank the conditions that tell failing runs from passing ones, as RepairSpecs, and enforce the best."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import short_name, short_names
from workbench.errors import BadInput
from workbench.experiment.check import check
from workbench.experiment.lab import Lab
from workbench.facts.corrections import EditSpec
from workbench.facts.exploration import Node
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State
from workbench.propose.causes import judged
from workbench.propose.conditions import Finding
from workbench.propose.edits import edits_for
from workbench.propose.specs import findings_in, specs_from
from workbench.stages import recall
from workbench.stages.chain import with_leads
from workbench.stages.explore import leads_of
from workbench.stages.transitions import Event, Step
from workbench.stages.values import chain_table, subject_of

# A field whose value alone marks the failing runs sends Explore back for its writers.
FOLLOWED_FINDINGS, FOLLOWED_SCORE = 6, 0.2
FOLLOWED_WRITERS, FOLLOWED_BELIEF = 3, 0.7

_STANDINGS = {
    "confirmed": "Enforcing it takes the failure away.",
    "suspect": "It is only a suspect.",
    "ruled out": "It is ruled out as the cause.",
}


def specify(state: State, lab: Lab) -> Step:
    subject = subject_of(state, lab)
    table = chain_table(state, lab)
    lab.log.progress("Ranking conditions")
    assert state.exploration.trigger
    findings = findings_in(subject, table, leads_of(state, lab), state.exploration.trigger)
    if writers := _writers_behind(state, lab, findings):
        note = f"The values point to {writers[0].variables[0]}. Going back to see who writes it."
        return Step(replace(state, exploration=with_leads(state.exploration, writers)), note, Event.NEW_LEAD)
    own = specs_from(subject, table, findings)
    restated = _restated(state, lab, own)
    ranked = recall.ranked(state, lab, [*without(own, restated), *restated])
    edits = edits_for(subject, state.exploration.trigger, ranked, table.probed)
    chosen = [one for one in state.specs if one.chosen]
    specs = (*chosen, *without(judged(subject, ranked, state.exploration.nodes, edits), chosen))
    wishes = (EditSpec(place=one.place, condition=one.condition) for one in restated)
    suggested = tuple(dict.fromkeys((*state.suggested, *wishes)))
    return Step(replace(state, specs=specs, suggested=suggested), _told(specs), Event.SPECIFIED)


def checked(state: State, lab: Lab, edit: EditSpec, proposer: str) -> RepairSpec:
    """Someone's condition, as it fares in every variant."""
    spec = check(subject_of(state, lab), edit.place, edit.condition, state.contrast)
    return replace(spec, scope=edit.scope, proposer=proposer)


def without(specs: Iterable[RepairSpec], others: Iterable[RepairSpec]) -> list[RepairSpec]:
    """Those that do not state the same condition at the same place as one of the others."""
    stated = {(one.place, one.condition) for one in others}
    return [one for one in specs if (one.place, one.condition) not in stated]


def _told(specs: Sequence[RepairSpec]) -> str:
    if not specs:
        return "No condition tells the runs apart, so the cause is unknown."
    best = specs[0]
    note = f"Best of {len(specs)}: require {best.condition} at {best.place}; {best.counts}. {_STANDINGS[best.standing]}"
    if best.skill and not best.chosen:
        note += f" The skill {best.skill} put it first."
    return note


def _restated(state: State, lab: Lab, specs: list[RepairSpec]) -> list[RepairSpec]:
    """The skills' conditions, if they catch every failing run."""
    found = []
    for edit, skill in recall.restatements(state, lab, specs).items():
        try:
            spec = checked(state, lab, edit, "skill")
        except BadInput:  # a form that was learned elsewhere need not compile here
            continue
        if spec.counts.catches_all:
            found.append(replace(spec, skill=skill))
    return found


def _writers_behind(state: State, lab: Lab, findings: list[Finding]) -> list[Node]:
    """It is asked once, since Explore may well have been right."""
    nodes = state.exploration.nodes
    if state.rounds or any(node.proposer == "probes" for node in nodes):
        return []
    seen = short_names(node.place for node in nodes if node.status != "waiting")
    for finding in findings[:FOLLOWED_FINDINGS]:
        if not _marks_the_failing_runs(finding, findings[0].score):
            continue
        origin = Node(place=finding.site.place, relation="writer", belief=1)
        writers = leads_of(state, lab).writers(origin, finding.site.function, flow.variables_in(finding.condition)[:1])
        new = [one for one in writers if short_name(one.place.function) not in seen and one.belief > FOLLOWED_BELIEF]
        if new:
            return [replace(one, proposer="probes") for one in new[:FOLLOWED_WRITERS]]
    return []


def _marks_the_failing_runs(finding: Finding, best: float) -> bool:
    is_one_value = len(finding.columns) == 1
    return is_one_value and not finding.counts.passing_broken and finding.score >= max(FOLLOWED_SCORE, best / 2)
