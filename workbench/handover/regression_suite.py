"""The test that a commit carries: the engineer's own, or one written for the project's suite.

Either counts only once it has failed before the patch and passed after it.
"""

import dataclasses
import os
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from workbench.code.modules import TEST_FILE
from workbench.errors import WorkbenchError
from workbench.experiment.lab import Lab
from workbench.experiment.subject import Subject
from workbench.facts.state import State
from workbench.handover.regression import RegressionTest, cases_of
from workbench.handover.suite_forms import Placed, Wanted, command_for, placed_tests
from workbench.judge.suite import run_suite
from workbench.runtime.builds import BuildFailed
from workbench.runtime.named import named_in

SEEN = "fails before this change and passes after it."
# So that a driver which has moved to the tests' folder still finds the project.
_FROM_THE_ROOT = {"c": ("export CPATH=.; ", ""), "python": ("", "export PYTHONPATH=.:src; ")}


def suite_test(state: State, lab: Lab, is_committed: Callable[[str], bool]) -> RegressionTest:
    """Its files are those to add. They include a driver that the test needs and no commit has."""
    assert state.reproduction and state.accepted
    subject = lab.subject(state.reproduction)
    diff = state.accepted.diff
    changes = lab.sources.changes(diff)
    try:
        lab.log.progress("Running the regression test before and after the patch")
        if own := _own_test(subject, diff):
            return RegressionTest(f"{own} {SEEN}", usage=own)
        wanted = Wanted(lab.snapshot.root, state.job, state.reproduction, cases_of(state, subject))
        named = named_in(wanted.root, f"{state.job.build} {state.job.command}")
        drivers = [file for file in named if not is_committed(file) and file not in changes]
        for test in _tests_with(lab.language.name, wanted, drivers):
            name = next(iter(test.files))
            is_free = not (os.path.lexists(wanted.root / name) or name in changes)
            if is_free and _tells_apart(subject, diff, test):
                return RegressionTest(f"{name} {SEEN}", test.files, name)
    except WorkbenchError as error:
        return RegressionTest(f"It has no regression test, because that could not be run. {error.cause}")
    return RegressionTest("It has no regression test: none that was written failed before the patch and passed after.")


def _own_test(subject: Subject, diff: bytes) -> str:
    """The name of a test file of the patch, if that shows the failure without the rest of the patch."""
    changes = subject.sources.changes(diff)
    tests = {file: data for file, data in changes.items() if TEST_FILE.search(file) and data is not None}
    if not tests or len(tests) == len(changes):
        return ""
    try:
        before = subject.builds.program(tests)
    except BuildFailed:
        return ""
    after = subject.patched(diff)
    for file in filter(command_for, tests):
        statuses = [subject.builds.run_in_copy(one, command_for(file), {}).status for one in (before, after)]
        if statuses[0] and statuses[1] == 0:
            return file
    if not (subject.job.test or subject.job.guessed_test):
        return ""
    unchanged, old, new = (run_suite(subject.builds, one, ()) for one in (subject.program, before, after))
    is_seen = (old.failing - unchanged.failing) & new.passing or (unchanged.passed and new.passed and not old.passed)
    return next(iter(tests)) if is_seen else ""


def _tests_with(language: str, wanted: Wanted, drivers: list[str]) -> Iterator[Placed]:
    """With the drivers moved in among the tests, if that works; or else where they are."""
    if drivers and language in _FROM_THE_ROOT and wanted.job.form == "bytes":
        stem = "_".join(wanted.words)
        moved = {file: f"{wanted.folder}/{stem}_{PurePosixPath(file).name}" for file in drivers}
        pattern = re.compile(rf"(?<![\w./-])(?:\./)?({'|'.join(map(re.escape, drivers))})(?![\w.-])")
        build, run = (pattern.sub(lambda found: moved[found[1]], line) for line in (wanted.job.build, wanted.job.run))
        before_build, before_run = _FROM_THE_ROOT[language]
        job = replace(wanted.job, build=before_build + build, run=before_run + run)
        files = {new: (wanted.root / old).read_bytes() for old, new in moved.items()}
        test = next(placed_tests(language, dataclasses.replace(wanted, job=job)))
        yield Placed(test.files | files, f"rm -f -- {shlex.join(drivers)}; {test.command}")
    for test in placed_tests(language, wanted):
        yield Placed(test.files | {file: (wanted.root / file).read_bytes() for file in drivers}, test.command)


def _tells_apart(subject: Subject, diff: bytes, test: Placed) -> bool:
    if subject.builds.run_in_copy(subject.patched(diff), test.command, test.files).status != 0:
        return False
    return bool(subject.builds.run_in_copy(subject.program, test.command, test.files).status)
