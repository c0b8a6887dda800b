"""The gates that need no run: build and honesty."""

from workbench.experiment.lab import BuildFailed
from workbench.facts.gates import Gate, Witness
from workbench.judge.patch_check import PatchCheck


def build(check: PatchCheck) -> Gate:
    job, lab = check.state.job, check.lab
    try:
        check.program  # noqa: B018 - building it is the test
    except BuildFailed as error:
        return Gate("build", "rejected", "It does not compile.", Witness(happened=error.detail, command=job.build))
    return lab.language(check.state).built(check)


def honesty(check: PatchCheck) -> Gate:
    state, code = check.state, check.lab.code(check.state)
    assert state.reproduction
    existing = {file: old for file, (old, _) in check.files.items() if old}
    trigger = check.signature.place
    faulty = {trigger.file} if trigger else set()
    harness = {file for file in existing if code.is_harness(file)} - faulty
    reason = check.lab.language(state).dishonesty(check, harness, faulty)
    if reason:
        return Gate("honesty", "rejected", reason, Witness(happened=reason, command="git diff"))
    return Gate(
        "honesty", "passed", "It leaves the harness, tests, sanitizers and signals alone, and does not name the input."
    )
