"""The honesty gate: whether a patch hides the failure instead of mending its cause."""

import re

from workbench.code.dialect import Dialect
from workbench.facts.gates import Gate, Witness
from workbench.judge.managed import honesty as managed
from workbench.judge.native import honesty as native
from workbench.judge.patch_check import PatchCheck

_FAIR = "It leaves the harness, tests, sanitizers and signals alone, and does not name the input."


def honesty(check: PatchCheck) -> Gate:
    if reason := _dishonesty(check):
        return Gate("honesty", "rejected", reason, Witness(happened=reason, command="git diff"))
    return Gate("honesty", "passed", _FAIR)


def _dishonesty(check: PatchCheck) -> str:
    subject = check.subject
    files = check.change.files
    trigger = check.evidence.exploration.trigger
    faulty = {trigger.file} if trigger else set()
    harness = {file for file, (old, _) in files.items() if old and subject.code.is_harness(file)} - faulty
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
