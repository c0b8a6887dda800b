"""The gate that runs the project's own tests, before and after."""

import re

from workbench.facts.gates import Gate, Witness
from workbench.judge.patch_check import REPEATS, PatchCheck
from workbench.runtime.program import Program
from workbench.runtime.sandbox import Finished

_FAILING_LINE = re.compile(r"(?im)^.*(?:\bfail(?:ed|ure|s)?\b|^not ok\b).*$")
_SUMMARY = re.compile(r"(?i)\d+%|\d+ (tests? )?(fail|pass)|(fail|pass)\w*:? +\d+\s*(,|$)|^make")


def tests(check: PatchCheck) -> Gate:
    state, lab, line = check.state, check.lab, check.state.job.test
    if not line:
        return Gate("tests", "not run", "No --test command was given.")

    def run(program: Program) -> Finished:
        lab.log(line)
        finished = lab.run_in_copy(state, program, line, {})
        lab.check()
        return finished

    lab.progress("Running the tests")
    after = run(check.program)
    if after.status == 0:
        return Gate("tests", "passed", "The tests pass.")
    before = lab.memo(("tests", line, check.baseline), lambda: run(check.baseline.program))
    if not _is_worse(before, after):
        if _failing(before):
            return Gate("tests", "passed", f"Only the {len(_failing(before))} tests that failed before still fail.")
        return Gate("tests", "not run", "The test command fails with and without the patch, and names no test.")
    if not all(_is_worse(before, run(check.program)) for _ in range(REPEATS - 1)):
        return Gate("tests", "warning", "A test failed once and then passed: it is flaky.")
    happened = "\n".join(sorted(_failing(after) - _failing(before))) or after.text[-1000:]
    return Gate("tests", "rejected", "A test fails that passed before.", Witness(happened=happened, command=line))


def _is_worse(before: Finished, after: Finished) -> bool:
    return after.status != 0 and (before.status == 0 or bool(_failing(after) - _failing(before)))


def _failing(finished: Finished) -> set[str]:
    """The lines that name a failing test, without the times and addresses that differ from run to run."""
    lines = (line for line in _FAILING_LINE.findall(finished.text) if not _SUMMARY.search(line))
    return {re.sub(r"\d+\.\d+ ?m?s\w*|\d+ ms|0x[0-9a-f]+|==\d+==|(?<=\w):\d+", "", line).strip() for line in lines}
