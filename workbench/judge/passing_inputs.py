"""The gates that ask whether the inputs which used to pass still do, and with the same result."""

from msgspec.structs import replace

from workbench.experiment.run import run
from workbench.facts.contrast import Variant
from workbench.facts.gates import Gate
from workbench.facts.repair import Tally
from workbench.judge.objections import first_rejection
from workbench.judge.patch_check import PatchCheck
from workbench.judge.results import before_and_after, compared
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
    if gate := _unmet_expectation(check):
        return gate
    variants = _passing(check)
    runs = check.runs_in_time(SAFE, list(variants))
    if not runs:
        return Gate(SAFE, "not run", "No passing input was found.")
    pairs = check.baseline.before(runs)
    is_silent = not check.baseline.tells_apart([before for before, _ in pairs])
    check.tally = replace(check.tally, is_silent=is_silent)
    check.count(reached=sum(map(check.reaches_patch, runs)))
    for before, after in pairs:
        variant = variants[after.data]
        if _is_known_valid(check, variant, before) and check.baseline.differs(before, after):
            reason = f"The result changes for a known-valid input ({variant.origin})."
            return Gate(SAFE, "rejected", reason, before_and_after(check, before, after))
    return compared(check, SAFE, runs) or _summed_up(check.tally)


def _summed_up(tally: Tally) -> Gate:
    if tally.is_silent:
        return Gate(
            SAFE, "not run", "No result could be compared: what the program prints does not depend on its input."
        )
    if not tally.compared:
        return Gate(SAFE, "not run", "No result could be compared: the program never gives the same one twice.")
    if tally.changed:
        reason = f"The result changes for {tally.changed} of the {tally.reaching} ordinary inputs that reach the patch."
        return Gate(SAFE, "warning", reason)
    through = f"{tally.reaching} ordinary inputs that reach the patch, {tally.valid} of them known to be valid"
    return Gate(SAFE, "passed", f"The same result for {through}.")


def _unmet_expectation(check: PatchCheck) -> Gate | None:
    stated = {one.data: one.expectation for one in check.evidence.variants if one.expectation}
    for after in run(check.subject, list(stated), check.diff):
        shortfall = stated[after.data].unmet(after.reply.status >> 8, after.reply.stdout)
        if shortfall or after.failure:
            reason = f"It does not meet your expectation. {shortfall}".strip()
            return Gate(SAFE, "rejected", reason, check.witness(after.data, f"It ends with {after.described}."))
    check.count(expectations=len(stated.keys() - {check.subject.reported}))
    return None


def _is_known_valid(check: PatchCheck, variant: Variant, before: Run) -> bool:
    """A sample in the tree may be there as an example of bad input, and a model may be wrong about its own."""
    if variant.expectation:  # which says what is right, whatever the result was before
        return False
    if variant.origin in ("corpus", "engineer"):
        return True
    return variant.is_valid and check.baseline.is_ordinary(before)


def _passing(check: PatchCheck) -> dict[bytes, Variant]:
    """Those that no mutation made come first."""
    variants = [one for one in check.evidence.variants if one.outcome == "passes"]
    variants.sort(key=lambda one: not (one.is_valid or one.is_told))
    return {one.data: one for one in variants}
