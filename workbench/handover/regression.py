"""A test that fails before the patch and passes after it. It is offered only once it has done both."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.facts.state import State
from workbench.handover.names import TEST_INPUT, input_suffix

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

FAILED = 1


@dataclass(frozen=True)
class RegressionTest:
    outcome: str  # what each run showed, or why there is no test
    files: dict[str, bytes] = field(default_factory=dict)
    usage: str = ""


def regression_test(state: State, lab: "Lab") -> RegressionTest:
    assert state.reproduction
    name = TEST_INPUT + input_suffix(state)
    minimised = state.reproduction.minimised
    test = lab.language(state).regression_test(state, name)
    files = {test.name: test.text, name: state.reproduction.input if minimised is None else minimised}
    command = test.command.encode()
    try:
        if lab.run_script(state, command, files, patched=False).status != FAILED:
            return RegressionTest("No regression test is offered: the one written did not fail before the patch.")
        if lab.run_script(state, command, files, patched=True).status != 0:
            return RegressionTest("No regression test is offered: the one written did not pass after the patch.")
    except WorkbenchError as error:
        return RegressionTest(f"No regression test is offered, because it could not be run. {error.cause}")
    return RegressionTest("It was run both ways: it fails before the patch and passes after it.", files, test.usage)
