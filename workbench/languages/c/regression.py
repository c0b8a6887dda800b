"""The regression test for C and C++: a shell script that runs the input under the sanitizer."""

import math
import shlex

from workbench.facts.state import State
from workbench.handover.names import RUN_SECONDS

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
timeout -k 1 {seconds} sh -c "$run" <{stdin} >{stdout} 2>"$work/report"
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


def script(state: State, input_name: str) -> bytes:
    assert state.reproduction
    job, failure, toolchain = state.job, state.reproduction.failure, state.reproduction.toolchain
    # Leaks and undefined behaviour that are not this failure may have been there all along.
    marks = "ERROR: [A-Za-z]+Sanitizer|WARNING: MemorySanitizer|: Assertion .* failed"
    marks += "|: runtime error: " if failure.message.startswith("runtime error") else ""
    marks += f"|{job.fails_when}" if job.fails_when else ""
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
        stdout='"$work/report-output"' if job.fails_when else "/dev/null",
        marks=shlex.quote(marks),
    ).encode()
