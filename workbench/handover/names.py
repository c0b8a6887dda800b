"""What the files of a hand-over are called. They lie side by side, so that replacing them removes no folder."""

import re
from pathlib import PurePosixPath

from workbench.facts.job import Job
from workbench.facts.repair import Patch
from workbench.facts.state import State

PATCH = "fix.patch"
RESULT = "result.json"
TESTS = {
    "c": "regression-test.sh",
    "python": "test_workbench_regression.py",
    "javascript": "workbench-regression.test.mjs",
    "go": "workbench_regression_test.go",
    "java": "WorkbenchRegressionTest.java",
}
RUN_SECONDS = 10  # for a regression test, when the job names no time-out
TEST_INPUT = "regression-input"
_FIXED_NAMES = (PATCH, RESULT, "report.md", "report.html", "result.sarif", *TESTS.values())
_INPUT_STEM = rf"(?:{TEST_INPUT}(?:-[1-9][0-9]*)?|witness-[1-9][0-9]*)"
_CANDIDATE = r"candidate-[1-9][0-9]*\.diff"
_SUFFIX = r"\.[.A-Za-z0-9]{1,31}"


def is_handed_over(name: str) -> bool:
    """Whether some hand-over could have a file of this name."""
    return name in _FIXED_NAMES or bool(re.fullmatch(f"{_CANDIDATE}|{_INPUT_STEM}(?:{_SUFFIX})?", name))


def may_be_written(name: str, job: Job) -> bool:
    """Whether this job's could."""
    return name in _FIXED_NAMES or bool(re.fullmatch(f"{_CANDIDATE}|{_INPUT_STEM}{re.escape(_suffix(job))}", name))


def is_test(name: str) -> bool:
    return name in TESTS.values() or name.startswith(TEST_INPUT)


def input_suffix(state: State) -> str:
    return _suffix(state.job)


def _suffix(job: Job) -> str:
    """The input's, since programs often go by it. One that a shell would need quoted is dropped."""
    suffix = "".join(PurePosixPath(job.input_name).suffixes[-2:])
    return suffix if re.fullmatch(_SUFFIX, suffix) else ""


def witness_files(state: State) -> dict[str, bytes]:
    return {name: data for data, name in witness_names(state).items() if data is not None}


def witness_names(state: State) -> dict[bytes | None, str]:
    """For each witness's input, the name of the file that holds it."""
    inputs = dict.fromkeys(data for patch in state.patches for data in _shown_inputs(patch) if data is not None)
    return {data: f"witness-{number}{input_suffix(state)}" for number, data in enumerate(inputs, 1)}


def candidate_names(state: State) -> dict[str, Patch]:
    return {f"candidate-{number}.diff": patch for number, patch in enumerate(state.candidates, 1)}


def _shown_inputs(patch: Patch) -> list[bytes | None]:
    witnesses = [*(gate.witness for gate in patch.gates), *(finding.witness for finding in patch.findings)]
    return [*(witness.input for witness in witnesses if witness), *(group.input for group in patch.changes)]
