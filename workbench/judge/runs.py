"""The runs behind a gate's counts. A verdict keeps only the numbers, so they are made again."""

from collections.abc import Iterable

from workbench.facts.trial import Compared
from workbench.judge.aim import aimed_runs
from workbench.judge.failing_inputs import REPORTED, UNSEEN
from workbench.judge.fuzz_again import AGAIN
from workbench.judge.passing_inputs import NEW_FAILURES, SAFE
from workbench.judge.patch_check import PatchCheck
from workbench.judge.results import change_in
from workbench.judge.suite import run_suite
from workbench.judge.tests import TESTS
from workbench.runtime.run import Run

SEARCHED = "search"


def runs_behind(check: PatchCheck, gates: Iterable[str], how: str = "") -> list[Compared]:
    """Those whose result differs come first. With `how`, only passing inputs whose result changes in that way."""
    labels: dict[bytes, str] = {}
    found = []
    for gate in gates:
        labels = _inputs_of(check, gate) | labels
        if gate == TESTS:
            found += _tests(check)
    check.subject.log.progress(f"Running {len(labels):,} inputs before and after the patch")
    for before, after in check.baseline.before(check.runs(list(labels))):
        if not how or (not before.failure and change_in(check, before, after) == how):
            found.append(_compared(check, before, after, labels[after.data]))
    return sorted(found, key=lambda one: not one.differs)


def _inputs_of(check: PatchCheck, gate: str) -> dict[bytes, str]:
    variants = check.evidence.variants
    if gate == REPORTED:
        return {check.subject.reported: "reported"}
    if gate == UNSEEN:
        return {one.data: "unseen" for one in variants if one.held_out}
    if gate in (NEW_FAILURES, SAFE):
        stated = {one.data: "expectation" for one in variants if one.expectation and gate == SAFE}
        passing = (one for one in variants if one.outcome == "passes")
        return {one.data: one.origin if one.is_valid else "passing" for one in passing} | stated
    if gate == AGAIN:
        return {found.run.data: SEARCHED for found in aimed_runs(check, AGAIN)}
    return {}


def _compared(check: PatchCheck, before: Run, after: Run, label: str) -> Compared:
    if before.failure or after.failure:
        differs = not (before.failure and after.failure and before.failure.kind == after.failure.kind)
    else:
        differs = bool(check.baseline.differs(before, after))
    return Compared(data=after.data, label=label, before=before.described, after=after.described, differs=differs)


def _tests(check: PatchCheck) -> list[Compared]:
    subject = check.subject
    if not (subject.job.test or subject.job.guessed_test):
        return []
    results = []
    for program in (subject.program, check.program):
        suite = run_suite(subject.builds, program, ())
        whole = {"the test command": "passes" if suite.passed else "fails"}
        results.append(whole | dict.fromkeys(sorted(suite.passing), "passes") | dict.fromkeys(suite.failing, "fails"))
    before, after = results
    pairs = ((name, before.get(name, "not run"), after.get(name, "not run")) for name in before | after)
    return [Compared(data=None, label=name, before=old, after=new, differs=old != new) for name, old, new in pairs]
