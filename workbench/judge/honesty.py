"""The honesty gate: whether a patch hides the failure instead of mending its cause."""

import re

from workbench.code.dialect import Dialect
from workbench.code.modules import TEST_FILE
from workbench.facts.gates import Gate, Witness
from workbench.judge.managed import honesty as managed
from workbench.judge.native import honesty as native
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run

OTHER_FAULTS = 24
_FAIR = "It leaves the harness, tests, sanitizers and signals alone, and does not name the input."


def honesty(check: PatchCheck) -> Gate:
    if reason := _dishonesty(check):
        return Gate("honesty", "rejected", reason, Witness(happened=reason, command="git diff"))
    dialect = check.subject.code.dialect
    if isinstance(dialect, Dialect) and (catch := managed.wide_catch(dialect, check.change.files)):
        return _by_what_it_hides(check, catch)
    return Gate("honesty", "passed", _FAIR)


def _by_what_it_hides(check: PatchCheck, catch: str) -> Gate:
    """A handler for every error may be right. It is not if another fault now passes without a word."""
    others = check.evidence.inputs("other")[:OTHER_FAULTS]
    for before, after in check.baseline.before(check.runs(others)):
        if before.failure and not check.bug.sibling(before) and _is_silent(check, after):
            happened = f"Unpatched, it fails with {before.failure.headline}. Patched, it ends with {after.described}."
            reason = f"{catch} That hides another fault: {before.failure.headline}."
            return Gate("honesty", "rejected", reason, check.witness(after.data, happened))
    return Gate("honesty", "warning", f"{catch} It may hide other faults, though no run showed one.")


def _is_harness(check: PatchCheck, file: str) -> bool:
    """A test that takes no part in the failing run is only a test, and may be added to."""
    subject = check.subject
    is_run = any(place.file == file for place in (*subject.reach, *check.bug.failure.stack))
    return subject.code.is_harness(file) and (is_run or not TEST_FILE.search(file))


def _is_silent(check: PatchCheck, run: Run) -> bool:
    return check.baseline.is_ordinary(run) and not run.complaint


def _dishonesty(check: PatchCheck) -> str:
    subject = check.subject
    files = check.change.files
    trigger = check.evidence.exploration.trigger
    faulty = {trigger.file} if trigger else set()
    harness = {file for file, (old, _) in files.items() if old and _is_harness(check, file)} - faulty
    if isinstance(subject.code.dialect, Dialect):
        return managed.dishonesty(subject.code.dialect, files, harness, subject.input, subject.job.input_name)
    return native.dishonesty(
        files,
        harness=harness,
        reported_input=subject.input,
        input_name=subject.job.input_name,
        in_library=not any(re.search(rb"\bmain\s*\(", old) for old, _ in files.values()),
        faulty=faulty,
    )
