"""The gate that searches the patched program for the fault, for new ones, and for too wide a refusal."""

from msgspec.structs import replace

from workbench.facts.gates import Gate
from workbench.judge.aim import aimed_runs
from workbench.judge.native.other_sanitizer import under_other_sanitizer
from workbench.judge.objections import first_rejection
from workbench.judge.patch_check import PatchCheck
from workbench.judge.results import compared
from workbench.judge.sibling_sites import SIBLINGS, find_copies
from workbench.runtime.run import Run

AGAIN = "fuzz again"
FEW_RUNS = 100
COMPARED = 80
_LEAD = "A search of the patched program found"


def fuzz_again(check: PatchCheck) -> Gate:
    covering: list[Run] = []
    gate = _search(check, covering) or _compare(check, covering) or _otherwise_built(check, covering)
    find_copies(check, covering)
    if gate and gate.another_fault and gate.witness:  # the next gate's to say
        reason = f"The same fault is elsewhere too: {gate.witness.happened}."
        check.tally = replace(check.tally, sibling=replace(gate, name=SIBLINGS, reason=reason))
    elif gate:
        return gate
    elif check.tally.searched < FEW_RUNS:
        return Gate(AGAIN, "not run", f"Only {check.tally.searched} variants could be run.")
    return Gate(AGAIN, "passed", f"{check.tally.searched} runs aimed at the patch did not find the fault again.")


def _search(check: PatchCheck, covering: list[Run]) -> Gate | None:
    """The first rejection. `covering` gets the runs that covered something new."""
    dismissed: set[str] = set()
    for found in aimed_runs(check, AGAIN):
        run = found.run
        if found.is_new:
            covering.append(run)
            check.reaches_patch(run)
        check.count(searched=1, reached=found.origin != "seed" and check.reaches_known_lines(run))
        headlines = {fault.headline for fault in run.faults}
        if found.is_new or check.bug.sibling(run) or headlines - dismissed:
            dismissed |= headlines
            if gate := first_rejection(check, AGAIN, [run], _LEAD):
                return gate
    return None


def _compare(check: PatchCheck, covering: list[Run]) -> Gate | None:
    """The search's runs were quick. Those with a new path through the patch are run again, and compared."""
    known = {variant.data for variant in check.evidence.variants}
    inputs = [run.data for run in covering if not run.failure and run.data not in known and check.target.inside(run)]
    runs = check.runs(inputs[:: 1 + len(inputs) // COMPARED])
    return first_rejection(check, AGAIN, runs, _LEAD) or compared(check, AGAIN, runs)


def _otherwise_built(check: PatchCheck, covering: list[Run]) -> Gate | None:
    through = [run.data for run in covering if not run.failure and check.reaches_patch(run)]
    return under_other_sanitizer(check, AGAIN, list(dict.fromkeys([check.subject.input, *through])))
