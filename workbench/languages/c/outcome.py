"""Read how a run ended from what the sanitizers printed."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from workbench.facts.failure import Failure
from workbench.reports import read_report, read_reports
from workbench.runtime.run import Run, silent_failure
from workbench.runtime.wire import Reply

# Symbolizing costs 100 ms a report, so it is done outside, once for each address.
_COMMON = (
    "symbolize=0:handle_abort=1:handle_sigill=1:allow_user_segv_handler=0:print_legend=0:print_summary=0:color=never"
)
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": f"{_COMMON}:detect_leaks=1:leak_check_at_exit=0:malloc_context_size=16",
    "MSAN_OPTIONS": _COMMON,
    "UBSAN_OPTIONS": "symbolize=0:print_stacktrace=1",
}
# A variant that asks for a huge block would take as long as a hundred others.
SERVER_OPTIONS = SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":max_allocation_size_mb=128"
_MARKS = re.compile(rb"Sanitizer|runtime error: |Assertion ")
_LEAKS_READ = 12  # of a report that may list thousands


def read_stderr(data: bytes, reply: Reply, symbolized: Callable[[Failure], Failure]) -> Run:
    if not _MARKS.search(reply.stderr):
        return Run(data, reply, silent_failure(reply))
    text = reply.stderr.decode(errors="replace")
    text, leaked, leaks = text.partition("ERROR: LeakSanitizer: detected memory leaks")
    found = [symbolized(failure) for failure in read_reports(text) if failure.kind != "hang"]
    warnings = tuple(failure for failure in found if failure.message.startswith("runtime error"))
    fatal = next((failure for failure in found if failure not in warnings), None)
    if fatal and reply.timed_out and fatal.kind == "abort":
        fatal = replace(fatal, kind="hang", message="The run timed out.", access=None)
    blocks = re.findall(r"(?:Direct|Indirect) leak of (?:.+\n)+", leaks)
    direct = [block for block in blocks if block.startswith("Direct")] or blocks
    each = (read_report(f"{leaked}\n{block}") for block in direct[:_LEAKS_READ])
    total = sum(map(int, re.findall(r"leak of \d+ byte\(s\) in (\d+) object", leaks)))
    all_leaks = tuple(replace(symbolized(leak), leaked=total) for leak in each if leak)
    return Run(data, reply, fatal or silent_failure(reply), warnings, all_leaks)
