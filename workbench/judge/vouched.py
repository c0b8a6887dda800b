"""Inputs that a challenger has held against a patch. It says that they are fair, and the runs say what they do."""

from workbench.bugs import family
from workbench.experiment.run import run
from workbench.facts.gates import Gate
from workbench.judge.patch_check import PatchCheck
from workbench.judge.results import before_and_after
from workbench.runtime.run import Run

VOUCHED = "offered as valid"


def vouched_inputs(check: PatchCheck, gate: str) -> Gate | None:
    """Those that used to work are compared with the other valid inputs, by a later gate."""
    inputs = [one.data for one in check.evidence.variants if one.origin == VOUCHED]
    for before, after in zip(run(check.subject, inputs), run(check.subject, inputs, check.diff), strict=True):
        if wrong := _wrong(check, before, after):
            witness = before_and_after(check, before, after)
            return Gate(gate, "rejected", f"An input from the challenger {wrong}.", witness)
    return None


def _wrong(check: PatchCheck, before: Run, after: Run) -> str:
    baseline = check.baseline
    if after.failure and family(after.failure.kind) == family(check.bug.failure.kind):
        return f"still ends in {after.failure.headline}"
    if check.bug.sibling(before) and not baseline.is_ordinary(after):
        if after.own_error or check.subject.job.form == "test":
            return "meets the failure without the patch, and does not pass its own checks with it"
        return "is held to be valid, and the patch does not let it through"
    was_refused = not before.failure and not baseline.is_ordinary(before)
    if was_refused and baseline.is_ordinary(after) and baseline.differs(before, after):
        return "was refused without the patch, and is now let through"
    return ""
