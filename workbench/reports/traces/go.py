"""Go's panics, fatal errors and goroutine dumps."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import failure, lines_of

_HEADLINE = re.compile(
    r"(?:\S+\.go:\d+: )?(?P<error>panic|fatal error): (?P<message>.*?)(?: \[recovered.*\])?$|SIG(?:QUIT|ABRT): \w+"
)
_GOROUTINE = re.compile(r"goroutine \d+ .*\[.*\]:")
_CALL = re.compile(r"(?P<function>\S+)\([^()]*\)$")
_PLACE = re.compile(r"(?P<file>.+\.(?:go|s)):(?P<line>\d{1,9})(?: \+0x.*| fp=.*)?$")
_TEST_FAILURE = re.compile(r"(?P<file>\S+_test\.go):(?P<line>\d{1,9}): (?P<message>.*)")


def read(text: str) -> list[Failure]:
    if "goroutine " not in text:
        failed = _TEST_FAILURE.search(text.partition("--- FAIL: ")[2])
        if not failed:
            return []
        return [
            failure("go", "AssertionError", failed["message"], [Frame(file=failed["file"], line=int(failed["line"]))])
        ]
    headline, function = None, ""
    stacks: list[list[Frame]] = []
    for line in lines_of(text):
        if _GOROUTINE.match(line):
            stacks.append([])
        elif not stacks:
            headline = headline or _HEADLINE.match(line)
        elif (place := _PLACE.match(line)) and function:
            stacks[-1].append(Frame(function=_name(function), file=place["file"], line=int(place["line"])))
            # A test recovers and panics again; what lies above the first panic is its own handling.
            stacks[-1] *= function not in ("panic", "runtime.gopanic")
        call = _CALL.match(line)
        function = call["function"] if call else ""
    busy = next((one for one in stacks if any(not _is_runtime(frame) for frame in one)), None)
    if busy is None:
        return []
    if headline and headline["error"]:
        return [failure("go", headline["error"], headline["message"], busy)]
    return [failure("go", "", headline[0] if headline else "SIGQUIT", busy)]


def _name(function: str) -> str:
    """`Reader.Read` for `example.com/pkg.(*Reader).Read.func1`."""
    return re.sub(r"\[\.\.\.\]|[(*)]|\.func\d[\d.]*$", "", function.rpartition("/")[2].partition(".")[2])


def _is_runtime(frame: Frame) -> bool:
    return (
        frame.file.endswith("_testmain.go")
        or re.search(r"/src/(runtime|testing|time|os/signal)/", frame.file) is not None
    )
