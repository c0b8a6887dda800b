"""Go's panics, fatal errors and goroutine dumps."""

import re
from itertools import pairwise

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import failure, lines_of

_HEADLINE = re.compile(
    r"(?:\S+\.go:\d+: )?(?P<error>panic|fatal error): (?P<message>.*?)(?: \[recovered.*\])?$|SIG(?:QUIT|ABRT): \w+"
)
_RECOVERED = re.compile(r"(?i)panic(?: serving \S+| recovered)?: (.*)")  # in a server's log
_GOROUTINE = re.compile(r"(?m)^goroutine \d+ .*\[.*\]:.*")
_RUNTIME_FILE = re.compile(r"_testmain\.go$|(^|/src/)(runtime|testing|time|os/signal)/")
_CALL = re.compile(r"(?P<function>\S+)\([^()]*\)$")
_PLACE = re.compile(r"(?P<file>.+\.(?:go|s)):(?P<line>\d{1,9})(?: \+0x.*| fp=.*| \(0x.*)?$")
_TEST_FAILURE = re.compile(r"(?P<file>\S+_test\.go):(?P<line>\d{1,9}): (?P<message>.*)")


def read(text: str) -> list[Failure]:
    if ".go:" not in text:
        return []
    preamble, *goroutines = _GOROUTINE.split("\n".join(lines_of(text)))
    for goroutine in goroutines or [preamble]:  # a paste may lack the goroutine's own line
        frames = _stack(goroutine)
        if not all(map(_is_runtime, frames)):
            error, message = _cause(preamble, has_panicked="\npanic(" in goroutine or not goroutines)
            return [failure("go", error, message, frames)]
    return _failed_test(text)


def _failed_test(text: str) -> list[Failure]:
    failed = _TEST_FAILURE.search(text.partition("--- FAIL: ")[2])
    if not failed:
        return []
    frame = Frame(file=failed["file"], line=int(failed["line"]))
    return [failure("go", "AssertionError", failed["message"], [frame])]


def _cause(preamble: str, *, has_panicked: bool) -> tuple[str, str]:
    """The error and the message. A dump with no sign of a panic was asked for by a signal."""
    headline = next(filter(None, map(_HEADLINE.match, preamble.split("\n"))), None)
    if not headline:
        return _logged_panic(preamble) if has_panicked or _RECOVERED.search(preamble) else ("", "SIGQUIT")
    if headline["error"]:
        return headline["error"], headline["message"]
    return "", headline[0]


def _logged_panic(preamble: str) -> tuple[str, str]:
    """A program that recovers words the panic as it likes."""
    said = _RECOVERED.search(preamble) or re.search(r"(runtime error: .*)", preamble)
    return "panic", said[1] if said else ""


def _stack(goroutine: str) -> list[Frame]:
    """Each frame is two lines: the call, and its place."""
    frames: list[Frame] = []
    for first, second in pairwise(goroutine.split("\n")):
        call = _CALL.match(first)
        place = _PLACE.match(second)
        if not (call and place):
            continue
        if call["function"] in ("panic", "runtime.gopanic"):
            frames = []  # a test recovers and panics again; what lies above the first panic is its own handling
        else:
            frames.append(Frame(function=_name(call["function"]), file=place["file"], line=int(place["line"])))
    return frames


def _name(function: str) -> str:
    """`Reader.Read` for `example.com/pkg.(*Reader).Read.func1`."""
    return re.sub(r"\[\.\.\.\]|[(*)]|\.func\d[\d.]*$", "", function.rpartition("/")[2].partition(".")[2])


def _is_runtime(frame: Frame) -> bool:
    return _RUNTIME_FILE.search(frame.file) is not None
