"""The gates that ask whether the inputs which used to pass still do, and with the same result."""

from workbench.facts.contrast import Variant
from workbench.facts.gates import Gate
from workbench.judge.objections import first_rejection
from workbench.judge.patch_check import PatchCheck
from workbench.judge.results import before_and_after, compared, differs
from workbench.runtime.run import Run

NEW_FAILURES, SAFE = "new failures", "safe inputs"


def new_failures(check: PatchCheck) -> Gate:
    runs = check.runs_in_time(NEW_FAILURES, list(_passing(check)))
    if not runs:
        return Gate(NEW_FAILURES, "not run", "No passing input was found.")
    if gate := first_rejection(check, NEW_FAILURES, runs, "An input that passed now ends in"):
        return gate
    if check.tally.flaky:
        return Gate(NEW_FAILURES, "warning", check.tally.flaky[0])
    harms = "fails, leaks or hangs" if check.program.builder.finds_leaks else "fails or hangs"
    return Gate(NEW_FAILURES, "passed", f"None of {len(runs)} passing inputs now {harms}.")


def safe_inputs(check: PatchCheck) -> Gate:
    variants = _passing(check)
    runs = check.runs_in_time(SAFE, list(variants))
    if not runs:
        return Gate(SAFE, "not run", "No passing input was found.")
    valid = 0
    for before, after in check.baseline.before(runs):
        variant = variants[after.data]
        if not _is_known_valid(check, variant, before):
            continue
        valid += 1
        if differs(check, before, after):
            reason = f"The result changes for a known-valid input ({variant.origin})."
            return Gate(SAFE, "rejected", reason, before_and_after(check, before, after))
    same = f"The same result on {len(runs)} passing inputs, {valid} of them known to be valid."
    return compared(check, SAFE, runs) or Gate(SAFE, "passed", same)


def _is_known_valid(check: PatchCheck, variant: Variant, before: Run) -> bool:
    """A sample in the tree may be there as an example of bad input."""
    if variant.origin == "sample":
        return check.baseline.is_ordinary(before)
    return variant.origin in ("corpus", "engineer")


def _passing(check: PatchCheck) -> dict[bytes, Variant]:
    """Those that no mutation made come first."""
    variants = [one for one in check.evidence.variants if one.outcome == "passes"]
    variants.sort(key=lambda one: not (one.is_valid or one.is_told))
    return {one.data: one for one in variants}
