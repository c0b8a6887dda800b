"""Node's stacks with their causes and async frames, as it, `node --test` and Jest print them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import unquote

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import failure, lines_of

_PLACE = r"(?P<file>(?!.*eval at ).+?):(?P<line>\d{1,9}):(?P<column>\d{1,9})"
_FRAME = re.compile(
    r"(?:at )?+(?:async )?(?:(?:new )?(?P<function>(?:\S*[gs]et )?[^\s(]+)(?: \[as [^]]+\])? \()?"
    rf"{_PLACE}(?(function)\))(?: \{{|,)?$"
)
_NATIVE = re.compile(r"(?:at )?\S+(?: \S+)? \((?:<anonymous>|native|index \d+)\)")
_HEADLINE = re.compile(
    r"(?P<cause>\[?cause\]?: )?(?:Uncaught )?\[?(?P<error>[A-Z]\w*(?:Error|Exception|Timeout)|Error)"
    r"(?: \[\w+\])?(?:: (?P<message>.*)|$)"
)
_TAP = re.compile(r"(?P<key>error|name): ['\"](?P<value>.*)['\"]$")
_HEAP = "JavaScript heap out of memory"
_ANY_PLACE = re.compile(r"(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d")
_NOT_IN_SOURCE = re.compile(r"^(?:Object|Module|Function|exports|module\.exports)\.|\.?<anonymous>|\b[gs]et ")
_TAP_FIELDS = {"error": "message", "name": "error"}


@dataclass
class _Thrown:
    error: str = "Error"
    message: str = ""
    is_cause: bool = False
    frames: list[Frame] = field(default_factory=list)


def read(text: str) -> list[Failure]:
    if _HEAP in text:
        return [failure("javascript", "", _HEAP, [])]
    if not _ANY_PLACE.search(text):
        return []
    found: list[Failure] = []
    for one in _errors(text):
        if one.is_cause:  # the cause fired first, and was only wrapped
            del found[-1:]
        found.append(failure("javascript", one.error, one.message, one.frames))
    return found


def _errors(text: str) -> list[_Thrown]:
    """Those that have a stack."""
    found = [_Thrown()]
    for previous, line in pairwise(["", *_lines(text)]):
        if line.startswith("at ") and (frame := _FRAME.match(line)):
            found[-1].frames.append(_frame(frame))
        elif headline := _HEADLINE.match(line):
            words = headline.groupdict("")
            found.append(_Thrown(words["error"], words["message"], is_cause=bool(words["cause"])))
        elif line.startswith(("not ok ", "● ")):
            found.append(_Thrown("AssertionError", line))
        elif (tap := _TAP.match(line)) and (tap["key"] == "error" or previous.startswith("code: ")):
            # Any other `name` is a field of the values that the test compared.
            setattr(found[-1], _TAP_FIELDS[tap["key"]], tap["value"])
    return [one for one in found if one.frames]


def _lines(text: str) -> Iterator[str]:
    """The lines as Node prints them. `node --test` makes comments of some, and drops the `at` from its frames."""
    in_tap_stack = False
    for whole in lines_of(text):
        line = whole.removeprefix("# ")
        if in_tap_stack and (_FRAME.match(line) or _NATIVE.match(line)):
            yield "at " + line.removeprefix("at ")
        else:
            in_tap_stack = line.startswith("stack: |")
            yield line


def _frame(found: re.Match[str]) -> Frame:
    file = found["file"]
    if file.startswith("file://"):
        file = unquote(file.removeprefix("file://"))
    function = _NOT_IN_SOURCE.sub("", found["function"] or "")
    return Frame(function=function, file=file, line=int(found["line"]), column=int(found["column"]))
