"""The gate that runs the project's own tests, before and after."""

from workbench.facts.gates import Gate, Witness
from workbench.judge.objections import REPEATS
from workbench.judge.patch_check import PatchCheck
from workbench.judge.suite import SuiteRun, run_suite
from workbench.runtime.lending import needed_by_tests

TESTS = "tests"
SHOWN_CHARACTERS = 1000


def tests(check: PatchCheck) -> Gate:
    subject = check.subject
    if not subject.job.test:
        return Gate(TESTS, "not run", "No --test command was given.")
    subject.log.progress("Running the tests")
    after = run_suite(subject.builds, check.program, ())
    lent: set[str] = set()
    if not after.passed:  # perhaps for want of a file that git ignores
        lent = subject.kept("lent to the tests", lambda: needed_by_tests(subject.builds.unchanged))
    if lent:
        after = run_suite(subject.builds, check.program, lent)
    if after.passed:
        return Gate(TESTS, "passed", "The tests pass.")
    before = run_suite(subject.builds, subject.program, lent)
    if not _is_worse(before, after):
        return _failed_before_too(before)
    if not all(_is_worse(before, run_suite(subject.builds, check.program, lent)) for _ in range(REPEATS - 1)):
        return Gate(TESTS, "warning", "A test failed once and then passed: it is flaky.")
    happened = "\n".join(sorted(after.failing - before.failing)) or after.finished.text[-SHOWN_CHARACTERS:]
    witness = Witness(happened=happened, command=subject.job.test)
    return Gate(TESTS, "rejected", "A test fails that passed before.", witness)


def _is_worse(before: SuiteRun, after: SuiteRun) -> bool:
    return not after.passed and (before.passed or bool(after.failing - before.failing))


def _failed_before_too(before: SuiteRun) -> Gate:
    if before.failing:
        return Gate(TESTS, "passed", f"Only the {len(before.failing)} tests that failed before still fail.")
    return Gate(TESTS, "not run", "The test command fails with and without the patch, and names no test.")
