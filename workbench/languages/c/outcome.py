"""Read how a run ended from what the sanitizers printed."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from workbench.facts.failure import Failure
from workbench.languages.c.tools import USE_AFTER_RETURN
from workbench.reports import read_report, read_reports
from workbench.runtime.run import Run, silent_failure
from workbench.runtime.wire import Reply

# Symbolizing costs 100 ms a report, so it is done outside, once for each address.
_COMMON = (
    "symbolize=0:handle_abort=1:handle_sigill=1:allow_user_segv_handler=0:print_legend=0:print_summary=0:color=never"
)
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": f"{_COMMON}:detect_leaks=1:leak_check_at_exit=0:malloc_context_size=16:{USE_AFTER_RETURN}",
    "MSAN_OPTIONS": _COMMON,
    "UBSAN_OPTIONS": "symbolize=0:print_stacktrace=1",
}
# A variant that asks for a huge block would take as long as a hundred others.
SERVER_OPTIONS = SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":max_allocation_size_mb=128"
_MARKS = re.compile(rb"Sanitizer|runtime error: |Assertion ")
_LEAKED = "ERROR: LeakSanitizer: detected memory leaks"
LEAK_CHECK_DIED = b"LeakSanitizer has encountered a fatal error"  # it stops the threads with ptrace
_LEAKS_READ = 12  # of a report that may list thousands


def read_stderr(data: bytes, reply: Reply, symbolized: Callable[[Failure], Failure]) -> Run:
    if not _MARKS.search(reply.stderr):
        return Run(data, reply, silent_failure(reply))
    text, _, leaks = reply.stderr.decode(errors="replace").partition(_LEAKED)
    warnings = []
    fatal = []
    for failure in map(symbolized, read_reports(text)):
        if failure.message.startswith("runtime error"):
            warnings.append(failure)
        elif failure.kind != "hang":
            fatal.append(failure)
    ending = _ending(fatal[0], reply) if fatal else silent_failure(reply)
    return Run(data, reply, ending, tuple(warnings), tuple(map(symbolized, _leaks(leaks))))


def _ending(failure: Failure, reply: Reply) -> Failure:
    """A run that is out of time is aborted, so that the sanitizer prints where it was."""
    if reply.timed_out and failure.kind == "abort":
        return replace(failure, kind="hang", message="The run timed out.", access=None)
    return failure


def _leaks(report: str) -> list[Failure]:
    """An indirect leak follows from a direct one, unless the blocks form a cycle."""
    blocks = re.findall(r"Direct leak of (?:.+\n)+", report) or re.findall(r"Indirect leak of (?:.+\n)+", report)
    total = sum(map(int, re.findall(r"leak of \d+ byte\(s\) in (\d+) object", report)))
    leaks = [read_report(f"{_LEAKED}\n{block}") for block in blocks[:_LEAKS_READ]]
    return [replace(leak, leaked=total) for leak in filter(None, leaks)]
