"""Run the project's own tests, and read the result of each."""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from junitparser import JUnitXml, JUnitXmlError

from workbench.runtime.builds import Builds
from workbench.runtime.files import is_inside
from workbench.runtime.program import Program
from workbench.runtime.sandbox import Finished

REPORT_BYTES = 16 << 20
GUESSED_SECONDS = 30  # nobody asked for these tests, so nobody should wait long for them
LINE_CHARACTERS = 500  # that are read of a line of the tests' output
TIMED_OUT = 124
KILLED = 126  # and above, from the shell: it could not start a program, or a signal ended one
# Runners that write JUnit XML only when asked. Maven, Gradle and Meson always do.
_ASKING = {"PYTEST_ADDOPTS": "--junitxml=workbench-junit.xml", "GTEST_OUTPUT": "xml:workbench-junit/"}
_TAP_PLAN = re.compile(r"(?m)^\s*1\.\.\d+")
_TAP_TEST = re.compile(r"(?m)^\s*(not )?ok\b *(\d*)[ -]*(.*?)\s*(?:# *(?i:(skip|todo)).*|# time=.*)?$")
# For the rest: a line that says so, as in Automake, CTest, unittest and `go test`, and that is no summary.
_FAILS = re.compile(r"(?i)\bfail(?:ed|ure|s)?\b|^\s*not ok\b|\.\.\. error$")
_PASSES = re.compile(r"(?i)\b(?:pass(?:ed|es)?|ok)\b")
_SUMMARY = re.compile(r"(?i)\d+%|\d+ (tests? )?(fail|pass)|(fail|pass)\w*:? +\d+\s*(,|$)|^make")
_VARYING = re.compile(r"\d+\.\d+ ?m?s\w*|\d+ ms|0x[0-9a-f]+|==\d+==|(?<=\w):\d+|^\s*\d+\b")
Result = tuple[str, bool]  # a test's name, and whether it passed


@dataclass(frozen=True)
class SuiteRun:
    finished: Finished
    passing: frozenset[str]
    failing: frozenset[str]
    is_listed: bool  # by JUnit XML or TAP, so a test that is not named has not run

    @property
    def passed(self) -> bool:
        return self.finished.status == 0 and not (self.is_listed and self.failing)

    @property
    def died(self) -> bool:
        status = self.finished.status
        return status is None or not 0 <= status < KILLED


def run_suite(builds: Builds, program: Program, lent: Collection[str]) -> SuiteRun:
    """In a copy of the built tree. `lent` are the ignored files that the tests need."""
    bench = builds.bench
    job = bench.job
    bench.log.command(job.test or job.guessed_test)
    line = job.test or f"timeout {GUESSED_SECONDS} sh -c {shlex.quote(job.guessed_test)}"
    with builds.copy_of(program, {}, lent) as tree:
        old = _reports(tree)
        finished = builds.builder.shell(line, tree, _ASKING)
        listed = [result for path, _ in _reports(tree) - old for result in _junit_results(path)]
    bench.clock.check()
    output = "\n".join(line[:LINE_CHARACTERS] for line in finished.text.split("\n") if line.strip())
    listed = listed or list(_tap_results(output))
    results = listed or list(_plain_results(output))
    failing = frozenset(name for name, passed in results if not passed)
    return SuiteRun(finished, frozenset(name for name, _ in results) - failing, failing, bool(listed))


def _reports(tree: Path) -> set[tuple[Path, int]]:
    """Each XML file, with its time."""
    paths = (path for path in tree.rglob("*.xml") if is_inside(tree, str(path.relative_to(tree))))
    return {(path, path.stat().st_mtime_ns) for path in paths if path.stat().st_size <= REPORT_BYTES}


def _junit_results(path: Path) -> Iterator[Result]:
    try:
        suites = JUnitXml.fromfile(str(path))
    except (ParseError, JUnitXmlError):  # the tests have written XML of another kind
        return
    for suite in suites:
        for case in suite:
            if not case.is_skipped:
                yield f"{case.classname}.{case.name}", case.is_passed


def _tap_results(output: str) -> Iterator[Result]:
    """A test that is added moves the numbers, so one with a name goes by that."""
    if not _TAP_PLAN.search(output):
        return
    for failed, number, name, directive in _TAP_TEST.findall(output):
        if not directive:
            yield name or number, not failed


def _plain_results(output: str) -> Iterator[Result]:
    for line in output.splitlines():
        verdict = _FAILS.search(line) or _PASSES.search(line)
        if verdict and not _SUMMARY.search(line):
            name = _VARYING.sub("", line.replace(verdict[0], "", 1)).strip(" \t.:-*")
            if name:
                yield name, not _FAILS.search(line)
