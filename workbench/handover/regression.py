"""A test that fails before the patch and passes after it. It is offered only once it has done both."""

import math
import shlex
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.facts.state import State
from workbench.handover.names import TEST, TEST_INPUT, input_suffix

if TYPE_CHECKING:
    from workbench.lab.lab import Lab

RUN_SECONDS = 10  # when the job names no time-out
FAILED = 1

_SCRIPT = """\
#!/bin/sh
# Run this in the root of the tree. It exits with 0 if the input is handled, 1 if the failure is back,
# and 2 if the program could not be run. It needs a build with the sanitizer: in a clean tree, --build makes one.
here=$(dirname "$0")
if [ "$1" = --build ]; then
    export CC={cc} CXX={cxx} CFLAGS={flags}
    export CXXFLAGS="$CFLAGS" LDFLAGS="$CFLAGS"
    sh -c {build} || exit 2
fi

work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
cp "$here/{input}" "$work" || exit 2  # some programs rewrite their input

# The sanitizers write to files, because a command can hide its errors and its exit status.
options="log_path=$work/report:detect_leaks={leaks}:handle_abort=1"
export ASAN_OPTIONS="$options" UBSAN_OPTIONS="$options" MSAN_OPTIONS="$options"
run=$(printf '%s\\n' {run} | sed "s|@@|$work/{input}|g")
timeout -k 1 {seconds} sh -c "$run" <{stdin} >/dev/null 2>"$work/report"
status=$?

if grep -ahE -m1 {marks} "$work"/report*; then
    exit 1
fi
case $status in
    126 | 127) cat "$work/report"; exit 2 ;;
    124) echo "The run timed out."; exit 1 ;;
    132 | 13[4-7] | 139) echo "The run was ended by signal $((status - 128))."; exit 1 ;;
esac
echo "The input is handled."
"""


@dataclass(frozen=True)
class RegressionTest:
    outcome: str  # what each run showed, or why there is no test
    files: dict[str, bytes] = field(default_factory=dict)


def regression_test(state: State, lab: "Lab") -> RegressionTest:
    assert state.reproduction
    name = TEST_INPUT + input_suffix(state)
    minimised = state.reproduction.minimised
    files = {TEST: _script(state, name), name: state.reproduction.input if minimised is None else minimised}
    command = f"sh ./{TEST}".encode()
    try:
        if lab.run_script(state, command, files, patched=False).status != FAILED:
            return RegressionTest("No regression test is offered: the one written did not fail before the patch.")
        if lab.run_script(state, command, files, patched=True).status != 0:
            return RegressionTest("No regression test is offered: the one written did not pass after the patch.")
    except WorkbenchError as error:
        return RegressionTest(f"No regression test is offered, because it could not be run. {error.cause}")
    return RegressionTest("It was run both ways: it fails before the patch and passes after it.", files)


def _script(state: State, input_name: str) -> bytes:
    assert state.reproduction
    job, failure, toolchain = state.job, state.reproduction.failure, state.reproduction.toolchain
    # Leaks and undefined behaviour that are not this failure may have been there all along.
    marks = "ERROR: [A-Za-z]+Sanitizer|WARNING: MemorySanitizer|: Assertion .* failed"
    marks += "|: runtime error: " if failure.message.startswith("runtime error") else ""
    cxx = toolchain.compiler.replace("clang", "clang++").replace("gcc", "g++")
    return _SCRIPT.format(
        cc=shlex.quote(toolchain.compiler),
        cxx=shlex.quote("c++" if cxx == toolchain.compiler else cxx),
        flags=shlex.quote(f"-g -O0 -fsanitize={toolchain.sanitize}"),
        build=shlex.quote(job.build),
        input=input_name,
        leaks=int(failure.kind == "memory-leak"),
        run=shlex.quote(job.run),
        seconds=math.ceil(job.timeout or RUN_SECONDS),
        stdin="/dev/null" if "@@" in job.run else f'"$work/{input_name}"',
        marks=shlex.quote(marks),
    ).encode()
