"""Contrast: variants on both sides of the failure, the passing twin, and their values."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from workbench.experiment import run
from workbench.experiment.lab import Lab
from workbench.experiment.twin import first_difference, nearest_pair, parted
from workbench.experiment.values import sites_of
from workbench.facts.contrast import Contrast, Site
from workbench.facts.exploration import Exploration
from workbench.facts.state import State
from workbench.judge import begin_builds
from workbench.mutate import distance
from workbench.stages.batch import BATCHES, batch
from workbench.stages.first_values import first_values
from workbench.stages.transitions import Event, Step
from workbench.stages.trigger_gates import differential
from workbench.stages.values import chain_table, code_of, subject_of
from workbench.wording import counted

BATCH_RUNS = 1000
MOST_BATCHES = 4  # while one side is still thin
ENOUGH = 16  # variants on each side that reach the trigger
GIVEN = 2  # the reported input and the minimised one come first


def contrast(state: State, lab: Lab) -> Step:
    batches = state.contrast.batches
    if not batches and state.first_values is None:
        step = first_values(state, lab)
        if state.job.patch is not None:
            begin_builds(subject_of(state, lab), state.job.patch)
        return step
    thinner = thinner_side(state)
    if batches >= (MOST_BATCHES if thinner < ENOUGH else BATCHES):
        return probed(state, lab)
    if batches and lab.clock.seconds_left < state.job.allowance / 2:
        lab.log.warn("Half of the budget is spent, so no more variants were made.")
        return probed(state, lab)
    return batch(state, lab, BATCH_RUNS // 2 if thinner >= 2 * ENOUGH else BATCH_RUNS)


def thinner_side(state: State) -> int:
    counts = Counter(variant.outcome for variant in state.contrast.variants if variant.near)
    return min(counts["fails"], counts["passes"])


def with_variant(state: State, lab: Lab, data: bytes, origin: str) -> State:
    """Add an input, or bring one that was held out into play."""
    subject = subject_of(state, lab)
    variants = list(state.contrast.variants)
    known = state.contrast.inputs
    variant = run.labelled(subject, subject.baseline.run(data), origin, state.exploration.trigger)
    if data not in known:
        variants.append(variant)
    elif known.index(data) >= GIVEN:
        at = known.index(data)
        variants[at] = replace(variant, expectation=variants[at].expectation)
    return replace(state, contrast=replace(state.contrast, variants=tuple(variants)))


def with_variants(state: State, lab: Lab, inputs: Sequence[bytes], origin: str) -> State:
    """Add those that are new."""
    known = set(state.contrast.inputs)
    new = [data for data in dict.fromkeys(inputs) if data not in known]
    added = run.variants(subject_of(state, lab), new, origin, state.exploration.trigger)
    return replace(state, contrast=replace(state.contrast, variants=(*state.contrast.variants, *added)))


def probed(state: State, lab: Lab) -> Step:
    subject = subject_of(state, lab)
    found = state.contrast
    if found.crashing is None:
        found = nearest_pair(subject, found, state.exploration.trigger)
    table = chain_table(replace(state, contrast=found), lab)
    differing, hit = first_difference(table)
    found = replace(found, sites=sites_of(table), differing=differing, differing_hit=hit)
    note = f"Probed {len(found.sites)} sites in {len(table.failing) + len(table.passing)} runs. "
    if found.twin is None:
        note += "No variant passes, so there is no twin."
    else:
        crashing = found.variants[found.crashing or 0].data
        twin = found.variants[found.twin].data
        parting, only_crashing, only_passing = parted(subject, crashing, twin)
        parting = parting or state.exploration.trigger
        found = replace(found, parting=parting, only_crashing=only_crashing, only_passing=only_passing)
        note += f"The twin differs by {counted(distance(crashing, twin), 'byte')}."
    exploration = _with_differential(state.exploration, _site_at_trigger(state, lab, found))
    return Step(replace(state, contrast=found, exploration=exploration, first_values=()), note, Event.PROBED)


def _site_at_trigger(state: State, lab: Lab, found: Contrast) -> Site | None:
    trigger = state.exploration.trigger
    assert trigger
    located = code_of(state, lab).statement(trigger)
    if not located:
        return None
    function, statement = located
    return found.site_at(function.place(statement))


def _with_differential(exploration: Exploration, site: Site | None) -> Exploration:
    others = (gate for gate in exploration.gates if gate.name != "differential")
    gates = (*others, differential(site, exploration.variables))
    nodes = (replace(node, gates=gates) if node.place == exploration.trigger else node for node in exploration.nodes)
    return replace(exploration, gates=gates, nodes=tuple(nodes))
