"""A test that fails before the patch and passes after it. It is offered only once it has done both."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.facts.case import Expectation
from workbench.facts.state import State
from workbench.handover.names import TEST_INPUT, input_suffix
from workbench.handover.regression_forms import written_test

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

FAILED = 1


@dataclass(frozen=True)
class RegressionTest:
    outcome: str  # what each run showed, or why there is no test
    files: dict[str, bytes] = field(default_factory=dict)
    usage: str = ""


def regression_test(state: State, lab: "Lab") -> RegressionTest:
    assert state.reproduction and state.accepted
    name = TEST_INPUT + input_suffix(state)
    test = written_test(lab.language.name, state.job, state.reproduction, name)
    is_as_reported = state.job.expectation != Expectation()  # it holds for no smaller input
    files = {test.name: test.text, name: state.reproduction.input if is_as_reported else state.reproduction.smallest}
    try:
        subject = lab.subject(state.reproduction)
        if subject.builds.run_in_copy(subject.program, test.command, files).status != FAILED:
            return RegressionTest("No regression test is offered: the one written did not fail before the patch.")
        if subject.builds.run_in_copy(subject.patched(state.accepted.diff), test.command, files).status != 0:
            return RegressionTest("No regression test is offered: the one written did not pass after the patch.")
    except WorkbenchError as error:
        return RegressionTest(f"No regression test is offered, because it could not be run. {error.cause}")
    return RegressionTest("It was run both ways: it fails before the patch and passes after it.", files, test.usage)
