"""A test that fails before the patch and passes after it. It is offered only once it has done both."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.facts.case import Expectation
from workbench.facts.state import State
from workbench.handover.names import TEST_INPUT, input_suffix
from workbench.handover.regression_forms import TestCase, written_test

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab
    from workbench.experiment.subject import Subject

FAILED = 1
WITNESSES = 3


@dataclass(frozen=True)
class RegressionTest:
    outcome: str  # what each run showed, or why there is no test
    files: dict[str, bytes] = field(default_factory=dict)
    usage: str = ""


def regression_test(state: State, lab: "Lab") -> RegressionTest:
    assert state.reproduction and state.accepted
    try:
        subject = lab.subject(state.reproduction)
        cases = cases_of(state, subject)
        test = written_test(lab.language.name, state.job, state.reproduction, cases)
        files = {test.name: test.text} | {case.name: case.data for case in cases}
        programs = subject.program, subject.patched(state.accepted.diff)
        with ThreadPoolExecutor(len(programs)) as pool:
            before, after = pool.map(lambda one: subject.builds.run_in_copy(one, test.command, files), programs)
        if before.status != FAILED:
            return RegressionTest("No regression test is offered: the one written did not fail before the patch.")
        if after.status != 0:
            return RegressionTest("No regression test is offered: the one written did not pass after the patch.")
    except WorkbenchError as error:
        return RegressionTest(f"No regression test is offered, because it could not be run. {error.cause}")
    return RegressionTest("It was run both ways: it fails before the patch and passes after it.", files, test.usage)


def cases_of(state: State, subject: "Subject") -> list[TestCase]:
    """The failing input, with the result that is expected or else that the patch gives; then the others."""
    from workbench.experiment.expectation import result_with

    assert state.reproduction and state.accepted
    stated = {one.data: one.expectation for one in state.contrast.variants if one.expectation}
    reported = state.reproduction.input
    expected = stated.pop(reported, state.job.expectation)
    data = state.reproduction.smallest if expected == Expectation() else reported  # it holds for no smaller input
    if expected.status is None:
        seen = result_with(subject, data, state.accepted.diff)
        expected = Expectation(seen.status, expected.prints or seen.prints)
    for witness in _cured_witnesses(state, subject):
        if witness not in stated and witness not in (data, reported):
            stated[witness] = result_with(subject, witness, state.accepted.diff)
    suffix = input_suffix(state)
    others = (TestCase(f"{TEST_INPUT}-{at}{suffix}", *case) for at, case in enumerate(stated.items(), 2))
    return [TestCase(TEST_INPUT + suffix, data, expected), *others]


def _cured_witnesses(state: State, subject: "Subject") -> list[bytes]:
    """Failing inputs that an earlier attempt had missed. Each stands for a part of the patch."""
    from workbench.experiment.run import run

    assert state.accepted
    missed = [one.data for one in state.contrast.variants if one.origin == "counterexample" and one.outcome != "passes"]
    runs = run(subject, missed[-WITNESSES:], state.accepted.diff) if state.job.form == "bytes" else []
    return [one.data for one in runs if not one.faults]
