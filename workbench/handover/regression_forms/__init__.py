"""The text of a regression test for each language's own runner. It runs the engineer's command on the input."""

import json
import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from workbench.facts.case import Expectation
from workbench.facts.job import Job
from workbench.facts.reproduction import Reproduction
from workbench.handover.names import RUN_SECONDS, TESTS
from workbench.runtime.builder import DEFAULT_TIMEOUT

JUNIT = "/usr/share/java/junit4.jar"
_USAGES = {
    "c": "sh {0} --build",
    "python": "python3 -m pytest {0}",
    "javascript": "node --test {0}",
    "go": "go test -count=1 {0}",
    "java": f"javac -cp {JUNIT} {{0}} && java -cp .:{JUNIT} org.junit.runner.JUnitCore WorkbenchRegressionTest",
}
# How it is tried, where the tree is already built or the usual runner may be missing.
_TRIALS = {
    "c": "sh ./{0}",
    "python": "if python3 -c 'import pytest'; then python3 -m pytest -p no:cacheprovider {0}; else python3 -c "
    "\"import runpy; runpy.run_path('{0}')['test_the_input_is_handled']('/tmp')\"; fi",
}
_UNMET = "The result is not the expected one"


class TestCase(NamedTuple):
    name: str  # of the input's file
    data: bytes
    expected: Expectation


@dataclass(frozen=True)
class WrittenTest:
    name: str
    text: bytes
    command: str  # exits with 1 if the failure is there
    usage: str  # the line that the engineer types


def written_test(language: str, job: Job, reproduction: Reproduction, cases: Sequence[TestCase]) -> WrittenTest:
    form = Path(__file__).with_name(f"{language}.txt").read_text(encoding="utf-8")
    fill = _script if language == "c" else _source
    name = TESTS[language]
    usage = _USAGES[language]
    lines = {case.name: _checked(job, case.expected) for case in cases}
    text = fill(form, job, reproduction, lines).encode()
    return WrittenTest(name, text, _TRIALS.get(language, usage).format(name), usage.format(name))


def _checked(job: Job, expected: Expectation) -> str:
    """The run command, made to say so if its result is not the expected one. It takes the input as $1."""
    line = run_line(job)
    tests = []
    if expected.status is not None:
        tests.append(f"[ $status = {expected.status} ]")
    if expected.prints:
        tests.append(f'case "$printed" in *{shlex.quote(expected.prints)}*) ;; *) false ;; esac')
    verdict = f"{' && '.join(tests) or 'true'} || echo {_UNMET}. >&2"
    ran = f'printed=$( ({line}\n); echo "." $?); status=${{printed##* }}'
    return f'{ran}; echo "${{printed%. *}}"; {verdict}; exit $status'


def run_line(job: Job) -> str:
    """The run command, made to take the input as $1."""
    line = _in_place(job) if job.form in ("script", "test") else job.run
    return line.replace("@@", '"$1"') if "@@" in line else f'exec <"$1"; {line}'


def seconds_for(job: Job, reproduction: Reproduction) -> int:
    """A hang lasts until it is stopped, so it gets no longer than it had in the session."""
    return math.ceil(job.timeout or (DEFAULT_TIMEOUT if reproduction.failure.kind == "hang" else RUN_SECONDS))


def _in_place(job: Job) -> str:
    """A script finds the package from where it lies, so it is run from a copy in the tree."""
    name = shlex.quote(str(Path(job.input_folder, "regression_case_")))
    suffix = shlex.quote("".join(Path(job.input_name).suffixes[-2:]))
    start = f'copy={name}$${suffix}; cp @@ "$copy"; trap \'rm -f "$copy"\' EXIT; export PYTHONPATH="$PWD:$PWD/src"'
    return start + "; " + job.run.replace("@@", '"$copy"')


def _script(form: str, job: Job, reproduction: Reproduction, lines: Mapping[str, str]) -> str:
    failure = reproduction.failure
    toolchain = reproduction.toolchain
    marks = ["ERROR: [A-Za-z]+Sanitizer", "WARNING: MemorySanitizer", ": Assertion .* failed", job.fails_when, _UNMET]
    if failure.message.startswith("runtime error"):  # any other undefined behaviour may have been there all along
        marks.append(": runtime error: ")
    cxx = toolchain.compiler.replace("clang", "clang++").replace("gcc", "g++")
    return form.format(
        cc=shlex.quote(toolchain.compiler),
        cxx=shlex.quote("c++" if cxx == toolchain.compiler else cxx),
        flags=shlex.quote(f"-g -O0 -fsanitize={toolchain.sanitize}"),
        build=shlex.quote(job.build),
        leaks=int(failure.kind == "memory-leak"),
        cases="\n".join(f"check {shlex.join(case)}" for case in lines.items()),
        seconds=seconds_for(job, reproduction),
        stdout='"$work/report-output"' if job.fails_when else "/dev/null",
        marks=shlex.quote("|".join(filter(None, marks))),
    )


def _source(form: str, job: Job, reproduction: Reproduction, lines: Mapping[str, str]) -> str:
    marks = [job.fails_when, _UNMET]
    if error := re.split(r"[.$]", reproduction.failure.error)[-1]:
        marks.append(rf"\b{re.escape(error)}\b")
    values = {
        "MARKS": "|".join(filter(None, marks)),
        "SECONDS": seconds_for(job, reproduction),
    }
    # A JSON string is a literal in all four languages.
    literals = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}

    def calls(found: re.Match[str]) -> str:
        arguments = (json.dumps(case, ensure_ascii=False)[1:-1] for case in lines.items())
        return "\n".join(f"{found['head']}{one}{found['tail']}" for one in arguments)

    slots = r"(?m)^(?P<head>.*)\$CASE(?P<tail>.*)$|\$(?P<name>MARKS|SECONDS)\b"
    return re.sub(slots, lambda found: literals[found["name"]] if found["name"] else calls(found), form)
