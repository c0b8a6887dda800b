"""What the screen asks of a session beside its steps. None of it changes the state."""

from workbench.experiment import patch_values
from workbench.experiment.lab import Lab
from workbench.facts.contrast import Site
from workbench.facts.failure import Place
from workbench.facts.state import State
from workbench.stages.values import chain_probed, code_of, subject_of


def names_in_scope(state: State, lab: Lab, place: Place) -> list[str]:
    """Variables and their fields, for completion."""
    function = code_of(state, lab).function(place)
    statement = function.statement_from(place.line) if function else None
    if not (function and statement):
        return []
    if not state.reproduction:
        return sorted(function.locals)
    return subject_of(state, lab).prober.names_in_scope(function, statement)


def values_after(state: State, lab: Lab) -> tuple[Site, ...]:
    """The crashing input's values under the patch that is being judged."""
    if not (state.patch and state.reproduction and state.contrast.sites):
        return ()
    patched = lab.subject(state.reproduction, state.patch.diff)
    data = state.contrast.variants[state.contrast.crashing or 0].data
    probed = chain_probed(state, lab)
    return patch_values.values_after(subject_of(state, lab), patched, probed, state.contrast.sites, data)
