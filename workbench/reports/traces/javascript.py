"""Node's stacks with their causes and async frames, as it, `node --test` and Jest print them."""

import re
from urllib.parse import unquote

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import failure, lines_of

_PLACE = r"(?P<file>[^()]+?):(?P<line>\d{1,9}):(?P<column>\d{1,9})"
_FRAME = re.compile(
    rf"(?:at )?(?:async )?(?:(?:new )?(?P<function>[^\s(]+)(?: \[as \S+\])? \()?{_PLACE}\)?(?: \{{|,)?$"
)
_NATIVE = re.compile(r"(?:at )?\S+(?: \S+)? \((?:<anonymous>|native|index \d+)\)")
_HEADLINE = re.compile(
    r"(?P<cause>\[?cause\]?: )?(?:Uncaught )?\[?(?P<error>[A-Z]\w*(?:Error|Exception|Timeout)|Error)"
    r"(?: \[\w+\])?(?:: (?P<message>.*)|$)"
)
_TAP = re.compile(r"(?P<key>error|name): ['\"](?P<value>.*)['\"]$")
_HEAP = "JavaScript heap out of memory"


def read(text: str) -> list[Failure]:
    if _HEAP in text:
        return [failure("javascript", "", _HEAP, [])]
    if not re.search(r"(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d", text):
        return []
    stacks: list[tuple[dict[str, str], list[Frame]]] = []
    head: dict[str, str] = {}
    in_tap = fresh = False
    for line in lines_of(text):
        line = line.removeprefix("# ")
        frame = _FRAME.match(line) if line.startswith("at ") or in_tap else None
        if frame:
            if fresh or not stacks:
                stacks.append((head, []))
            stacks[-1][1].append(_frame(frame))
            fresh = False
        elif headline := _HEADLINE.match(line):
            head, fresh = headline.groupdict(""), True
        elif line.startswith(("not ok ", "● ")):
            head, fresh = {"error": "AssertionError", "message": line}, True
        elif tap := _TAP.match(line):
            head["message" if tap["key"] == "error" else "error"] = tap["value"]
        in_tap = line.startswith("stack: |") or (in_tap and bool(frame or _NATIVE.match(line)))
    found: list[Failure] = []
    for head, frames in stacks:
        if head.get("cause"):  # the cause fired first, and was only wrapped
            del found[-1:]
        found.append(failure("javascript", head.get("error", "Error"), head.get("message", ""), frames))
    return found


def _frame(found: re.Match[str]) -> Frame:
    file = unquote(found["file"][7:]) if found["file"].startswith("file://") else found["file"]
    function = re.sub(
        r"^(?:Object|Module|Function|exports|module\.exports)\.|\.?<anonymous>", "", found["function"] or ""
    )
    return Frame(function=function, file=file, line=int(found["line"]), column=int(found["column"]))
