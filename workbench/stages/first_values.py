"""Values to look at while the search runs: the failing run's, beside those of the first neighbour that passes."""

from msgspec.structs import replace

from workbench.experiment.fuzz import BATCH, Search, Target
from workbench.experiment.lab import Lab
from workbench.experiment.run import labelled
from workbench.experiment.values import sites_of, table_of
from workbench.facts.contrast import Contrast, Variant
from workbench.facts.state import State
from workbench.mutate import distance
from workbench.stages.batch import counts
from workbench.stages.transitions import Step
from workbench.stages.values import chain_probed, subject_of

MOST_BATCHES = 3
TIME_SHARE = 0.02


def first_values(state: State, lab: Lab) -> Step:
    """Nothing is concluded from them, and the twin's take their place."""
    subject = subject_of(state, lab)
    probed = chain_probed(state, lab)
    passing = _passing_neighbours(state, lab)
    if not passing:
        return Step(replace(state, first_values=()), "No near neighbour of the input passes. The search goes further.")
    nearest = min(passing, key=lambda one: (not one.near, distance(one.data, subject.input)))
    pair = Contrast(variants=(Variant(data=subject.input, outcome="fails"), nearest), crashing=0, twin=1)
    sites = tuple(replace(site, spreads=()) for site in sites_of(table_of(subject, probed, pair)))
    return Step(replace(state, first_values=sites), "First values, beside a neighbour that passes.")


def _passing_neighbours(state: State, lab: Lab) -> list[Variant]:
    subject = subject_of(state, lab)
    trigger = state.exploration.trigger
    search = Search(subject.program, Target.of(subject.program, []), subject.baseline.quick(subject.input), "first")
    search.seed([subject.input], favoured=1)
    deadline = lab.clock.deadline(TIME_SHARE)
    for _ in range(MOST_BATCHES):
        runs = [found.run for found in search.run(BATCH, deadline) if counts(subject, found.run)]
        variants = [labelled(subject, run, "first", trigger) for run in runs]
        if passing := [one for one in variants if one.outcome == "passes"]:
            return passing
    return []
