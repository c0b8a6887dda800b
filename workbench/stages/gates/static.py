"""The gates that need no run: build and honesty."""

from workbench.facts.gates import Gate, Witness
from workbench.lab.lab import BuildFailed
from workbench.stages.gates.hearing import Hearing


def build(hearing: Hearing) -> Gate:
    job, lab = hearing.state.job, hearing.lab
    try:
        hearing.program  # noqa: B018 - building it is the test
    except BuildFailed as error:
        return Gate("build", "rejected", "It does not compile.", Witness(happened=error.detail, command=job.build))
    return lab.language(hearing.state).built(hearing)


def honesty(hearing: Hearing) -> Gate:
    state, code = hearing.state, hearing.lab.code(hearing.state)
    assert state.reproduction
    existing = {file: old for file, (old, _) in hearing.files.items() if old}
    trigger = hearing.signature.place
    faulty = {trigger.file} if trigger else set()
    harness = {file for file in existing if code.is_harness(file)} - faulty
    reason = hearing.lab.language(state).dishonesty(hearing, harness, faulty)
    if reason:
        return Gate("honesty", "rejected", reason, Witness(happened=reason, command="git diff"))
    return Gate(
        "honesty", "passed", "It leaves the harness, tests, sanitizers and signals alone, and does not name the input."
    )
