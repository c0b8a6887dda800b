"""Run the project's own tests, and read which of them fail."""

import re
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
# Runners that write JUnit XML only when asked. Maven, Gradle and Meson always do.
_ASKING = {"PYTEST_ADDOPTS": "--junitxml=workbench-junit.xml", "GTEST_OUTPUT": "xml:workbench-junit/"}
# For the rest: a line that says so, as in TAP, Automake, CTest and `go test`, and that is no summary.
_FAILING_LINE = re.compile(r"(?im)^.*(?:\bfail(?:ed|ure|s)?\b|^\s*not ok\b).*$")
_SUMMARY = re.compile(r"(?i)\d+%|\d+ (tests? )?(fail|pass)|(fail|pass)\w*:? +\d+\s*(,|$)|^make")
_VARYING = re.compile(r"\d+\.\d+ ?m?s\w*|\d+ ms|0x[0-9a-f]+|==\d+==|(?<=\w):\d+|(?<=not ok) \d+")


@dataclass(frozen=True)
class SuiteRun:
    finished: Finished
    failing: frozenset[str]

    @property
    def passed(self) -> bool:
        return self.finished.status == 0


def run_suite(builds: Builds, program: Program, lent: Collection[str]) -> SuiteRun:
    """In a copy of the built tree. `lent` are the ignored files that the tests need."""
    bench = builds.bench
    bench.log.command(bench.job.test)
    with builds.copy_of(program, {}, lent) as tree:
        old = _reports(tree)
        finished = builds.builder.shell(bench.job.test, tree, _ASKING)
        written = [path for path, _ in _reports(tree) - old]
        failing = frozenset(name for path in written for name in _failing_cases(path))
    bench.clock.check()
    return SuiteRun(finished, failing or _failing_lines(finished.text))


def _reports(tree: Path) -> set[tuple[Path, int]]:
    """Each XML file, with its time."""
    paths = (path for path in tree.rglob("*.xml") if is_inside(tree, str(path.relative_to(tree))))
    return {(path, path.stat().st_mtime_ns) for path in paths if path.stat().st_size <= REPORT_BYTES}


def _failing_cases(path: Path) -> Iterator[str]:
    try:
        suites = JUnitXml.fromfile(str(path))
    except (ParseError, JUnitXmlError):  # the tests have written XML of another kind
        return
    for suite in suites:
        for case in suite:
            if not (case.is_passed or case.is_skipped):
                yield f"{case.classname}.{case.name}"


def _failing_lines(output: str) -> frozenset[str]:
    lines = (line for line in _FAILING_LINE.findall(output) if not _SUMMARY.search(line))
    return frozenset(_VARYING.sub("", line).strip() for line in lines)
