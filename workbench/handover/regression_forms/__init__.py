"""The text of a regression test for each language's own runner. It runs the engineer's command on the input."""

import json
import math
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from workbench.facts.job import Job
from workbench.facts.reproduction import Reproduction
from workbench.handover.names import RUN_SECONDS, TESTS

_JUNIT = "/usr/share/java/junit4.jar"
_USAGES = {
    "c": "sh {0} --build",
    "python": "python3 -m pytest {0}",
    "javascript": "node --test {0}",
    "go": "go test -count=1 {0}",
    "java": f"javac -cp {_JUNIT} {{0}} && java -cp .:{_JUNIT} org.junit.runner.JUnitCore WorkbenchRegressionTest",
}
# How it is tried, where the tree is already built or the usual runner may be missing.
_TRIALS = {
    "c": "sh ./{0}",
    "python": "if python3 -c 'import pytest'; then python3 -m pytest -p no:cacheprovider {0}; else python3 -c "
    "\"import runpy; runpy.run_path('{0}')['test_the_input_is_handled']('/tmp')\"; fi",
}
_UNMET = "The result is not the expected one"
_NEVER = r"[^\s\S]"


@dataclass(frozen=True)
class WrittenTest:
    name: str
    text: bytes
    command: str  # exits with 1 if the failure is there
    usage: str  # the line that the engineer types


def written_test(language: str, job: Job, reproduction: Reproduction, input_name: str) -> WrittenTest:
    form = Path(__file__).with_name(f"{language}.txt").read_text(encoding="utf-8")
    fill = _script if language == "c" else _source
    name = TESTS[language]
    usage = _USAGES[language]
    checked = replace(job, run=_checked(job), fails_when="|".join(filter(None, (job.fails_when, _UNMET))))
    text = fill(form, job if checked.run == job.run else checked, reproduction, input_name).encode()
    return WrittenTest(name, text, _TRIALS.get(language, usage).format(name), usage.format(name))


def _checked(job: Job) -> str:
    """The run command, made to say so if its result is not the expected one."""
    expected = job.expectation
    tests = []
    if expected.status is not None:
        tests.append(f"[ $status = {expected.status} ]")
    if expected.prints:
        tests.append(f'case "$printed" in *{shlex.quote(expected.prints)}*) ;; *) false ;; esac')
    if not tests:
        return job.run
    line = _in_place(job) if job.form in ("script", "test") else job.run
    verdict = f"{' && '.join(tests)} || echo {_UNMET}. >&2"
    return f'printed=$( {line}\necho "." $?); status=${{printed##* }}; echo "${{printed%. *}}"; {verdict}; exit $status'


def _in_place(job: Job) -> str:
    """A script finds the package from where it lies, so it is run from a copy in the tree."""
    name = shlex.quote(str(Path(job.input_folder, "regression_case_")))
    suffix = shlex.quote("".join(Path(job.input_name).suffixes[-2:]))
    start = f'copy={name}$${suffix}; cp @@ "$copy"; trap \'rm -f "$copy"\' EXIT; export PYTHONPATH="$PWD:$PWD/src"'
    return start + "; " + job.run.replace("@@", '"$copy"')


def _script(form: str, job: Job, reproduction: Reproduction, input_name: str) -> str:
    failure = reproduction.failure
    toolchain = reproduction.toolchain
    marks = ["ERROR: [A-Za-z]+Sanitizer", "WARNING: MemorySanitizer", ": Assertion .* failed", job.fails_when]
    if failure.message.startswith("runtime error"):  # any other undefined behaviour may have been there all along
        marks.append(": runtime error: ")
    cxx = toolchain.compiler.replace("clang", "clang++").replace("gcc", "g++")
    return form.format(
        cc=shlex.quote(toolchain.compiler),
        cxx=shlex.quote("c++" if cxx == toolchain.compiler else cxx),
        flags=shlex.quote(f"-g -O0 -fsanitize={toolchain.sanitize}"),
        build=shlex.quote(job.build),
        input=input_name,
        leaks=int(failure.kind == "memory-leak"),
        run=shlex.quote(job.run),
        seconds=math.ceil(job.timeout or RUN_SECONDS),
        stdin="/dev/null" if "@@" in job.run else f'"$work/{input_name}"',
        stdout='"$work/report-output"' if job.fails_when else "/dev/null",
        marks=shlex.quote("|".join(filter(None, marks))),
    )


def _source(form: str, job: Job, reproduction: Reproduction, input_name: str) -> str:
    """Its shell line takes the input as $1."""
    marks = [job.fails_when]
    if error := re.split(r"[.$]", reproduction.failure.error)[-1]:
        marks.append(rf"\b{re.escape(error)}\b")
    values = {
        "RUN": job.run.replace("@@", '"$1"') if "@@" in job.run else f'exec <"$1"; {job.run}',
        "INPUT": input_name,
        "MARKS": "|".join(filter(None, marks)) or _NEVER,
        "SECONDS": math.ceil(job.timeout or RUN_SECONDS),
    }
    # A JSON string is a literal in all four languages.
    literals = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    return re.sub(r"\$(RUN|INPUT|MARKS|SECONDS)\b", lambda found: literals[found[1]], form)
