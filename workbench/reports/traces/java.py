"""Java's stack traces with their causes, as the JVM, JUnit and Jazzer print them."""

import re
from typing import NamedTuple

from workbench.facts.failure import Failure, Frame
from workbench.reports.frames import number_in
from workbench.reports.traces.common import failure, lines_of

_FRAME = re.compile(
    r"(?:at )?(?:\S*/)?(?P<owner>[\w.$]+)\.(?P<method>[\w$<>]+)\("
    r"(?:(?P<file>\w+\.java)(?::(?P<line>\d{1,9}))?|(?P<unknown>Unknown Source)|[\w. ]*)\)"
)
_HEADLINE = re.compile(
    r"""(?P<lead>Exception in thread "[^"]*" |Caused by: |Suppressed: |== Java Exception: |=> |)"""
    r"(?P<error>(?:[a-z]\w*\.)+[A-Z][\w$]*|[A-Z][\w$]*(?:Error|Exception|\$\w+)|(?<=[\":] )[A-Z]\w*)"
    r"(?:: (?P<message>.*)|$)"
)
_THREAD = re.compile(r'Thread\[(?:#\d+,)?([^,]*),.*\]$|"([^"]*)" #\d+ ')  # in a dump by Jazzer, or by jstack
_SHARED = re.compile(r"\.\.\. (\d{1,9}) (?:more|common frames)")


class _Thrown(NamedTuple):
    lead: str  # the words before the class; none for an exception that the program only logged
    error: str
    message: str
    frames: list[Frame]


def read(text: str) -> list[Failure]:
    """The root cause of each exception, with those that were only logged last."""
    if ".java" not in text and "(Unknown Source)" not in text:
        return []
    roots = sorted(_root_causes(_exceptions(text)), key=lambda one: not one.lead)
    return [failure("java", one.error, one.message, one.frames) for one in roots]


def _exceptions(text: str) -> list[_Thrown]:
    found: list[_Thrown] = []
    for line in lines_of(text):
        if found and (frame := _FRAME.match(line)):
            found[-1].frames.append(_frame(frame))
        elif headline := _HEADLINE.match(line):
            found.append(_Thrown(**headline.groupdict(""), frames=[]))
        elif thread := _THREAD.match(line):
            found.append(_sampled(thread[1] or thread[2]))
        elif len(found) > 1 and (shared := _SHARED.match(line)):
            found[-1].frames.extend(found[-2].frames[-int(shared[1]) :])
    return found


def _sampled(thread: str) -> _Thrown:
    """A thread in a dump, which someone took because the program hung. The main one comes first."""
    return _Thrown("main" if thread == "main" else "", "", f"Timeout in the thread {thread}", [])


def _root_causes(exceptions: list[_Thrown]) -> list[_Thrown]:
    """A cause takes the place of what wrapped it. Suppressed exceptions are left out, with their causes."""
    roots: list[_Thrown] = []
    is_suppressed = False
    for one in exceptions:
        is_cause = one.lead == "Caused by: "
        if not is_cause:
            is_suppressed = one.lead == "Suppressed: "
        if is_suppressed or not one.frames:
            continue
        if is_cause and roots:
            roots[-1] = one._replace(lead=roots[-1].lead)
        else:
            roots.append(one)
    return roots


def _frame(found: re.Match[str]) -> Frame:
    """A trace names no folder, but the package does."""
    *package, nested = found["owner"].split(".")
    owner = re.sub(r"\$\d+", "", nested).split("$")[-1]
    method = re.sub(r"^lambda\$|\$\d+$", "", found["method"]).replace("<init>", owner)
    function = f"{owner}.{method}"
    if not (found["file"] or found["unknown"]):
        return Frame(function=function)
    file = found["file"] or f"{nested.partition('$')[0]}.java"
    return Frame(function=function, file="/".join([*package, file]), line=number_in(found, "line"))
