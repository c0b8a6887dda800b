"""From the State to the values that the experiments take."""

from workbench.code.index import Code
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.places import Lead, Wanted
from workbench.experiment.subject import Subject
from workbench.experiment.values import Table, probed_build, table_of
from workbench.facts.corrections import AddProbe, EditSpec
from workbench.facts.state import State
from workbench.languages.sites import Asked, Probed


def code_of(state: State, lab: Lab) -> Code:
    return lab.sources.code(state.base)


def subject_of(state: State, lab: Lab) -> Subject:
    if not state.reproduction:
        raise BadInput("Nothing has been built yet.", "Reproduce the failure first.")
    return lab.subject(state.reproduction, state.base)


def chain_probed(state: State, lab: Lab) -> Probed:
    """The build with probes all along the chain, and wherever someone has asked for one."""
    nodes = {node.place: node for node in state.exploration.nodes}
    leads = (Lead(place, nodes[place].variables, nodes[place].belief) for place in state.exploration.chain)
    asked = ((one.place, _asked(one)) for one in state.to_probe)
    return probed_build(subject_of(state, lab), Wanted(tuple(leads), tuple(asked)))


def chain_table(state: State, lab: Lab) -> Table:
    return table_of(subject_of(state, lab), chain_probed(state, lab), state.contrast)


def _asked(wish: AddProbe | EditSpec) -> Asked:
    if isinstance(wish, EditSpec):
        return Asked(wish.condition, is_condition=True)
    return Asked(wish.expression)
