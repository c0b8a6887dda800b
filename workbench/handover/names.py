"""What the files of a hand-over are called. They lie side by side, so that replacing them removes no folder."""

import re
from pathlib import PurePosixPath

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
OWN_FILES = (
    PATCH,
    RESULT,
    "report.md",
    "report.html",
    "result.sarif",
    *TESTS.values(),
    f"{TEST_INPUT}*",
    "witness-[0-9]*",
)


def input_suffix(state: State) -> str:
    """Programs often go by it. One that a shell would need quoted is dropped."""
    suffix = "".join(PurePosixPath(state.job.input_name).suffixes[-2:])
    return suffix if re.fullmatch(r"[.A-Za-z0-9]{1,32}", suffix) else ""


def witness_files(state: State) -> dict[str, bytes]:
    return {name: data for data, name in witness_names(state).items() if data is not None}


def witness_names(state: State) -> dict[bytes | None, str]:
    """For each witness's input, the name of the file that holds it."""
    witnesses = (gate.witness for patch in state.patches for gate in patch.gates if gate.witness)
    inputs = dict.fromkeys(witness.input for witness in witnesses if witness.input is not None)
    return {data: f"witness-{number}{input_suffix(state)}" for number, data in enumerate(inputs, 1)}
