"""Tracebacks with their chains and groups, pytest's reports, and faulthandler's dumps."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import KEPT_FRAMES, failure, lines_of

_START = re.compile(r"Traceback \(most recent call last\):")
_FRAME = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d{1,9}),? in (?P<function>\S+)')
_REPEAT = re.compile(r"\[Previous line repeated (\d{1,9}) more times?\]")
_ERROR = re.compile(r"(?P<error>(?:[A-Za-z_][\w<>]*\.)*[A-Za-z_]\w*)(?:: ?(?P<message>.*))?$")
_LOOKS_RAISED = re.compile(r"(?:Error|Exception|Interrupt|Group|Timeout|Iteration|Warning|Exit|\.error)$")
_DUMP = re.compile(r"(?:Current thread|Thread|Stack)\b.*\(most recent call first\):")
_DUMP_CAUSE = re.compile(r"Fatal Python error: (.+)|(Timeout) \(")
_PYTEST_TITLE = re.compile(r"_{3,} \S.* _{3,}$")
_PYTEST_PLACE = re.compile(
    r"(?P<file>[^\s:][^:]*\.py):(?P<line>\d{1,9}):(?: in (?P<function>\S+)| (?P<error>[\w.]+))?$"
)
_PYTEST_ERROR = re.compile(r"E\s+(?:(?P<error>[\w.]+): ?|(?=assert ))(?P<message>.*)")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")


def read(text: str) -> list[Failure]:
    if "(most recent call " in text:
        return _tracebacks(text) or _dumps(text)
    return _pytest(text) if ".py:" in text and re.search(r"(?m)(?:^|\s)E {3}", text) else []


def _tracebacks(text: str) -> list[Failure]:
    """Of a chain the last counts, since the others were handled; of a group, its members."""
    found: list[Failure] = []
    frames: list[Frame] | None = None
    margin = 0
    for whole, line in zip(text.split("\n"), lines_of(text), strict=True):
        line = line.lstrip("|+ ")
        if start := _START.search(whole):
            frames, margin = [], start.start() - len("Exception Group ") * ("Exception Group" in line)
        elif line.startswith(_CHAINED):
            del found[-1:]
        elif frames is None:
            continue
        elif frame := _FRAME.search(line):
            frames.append(_frame(frame))
        elif repeat := _REPEAT.search(line):
            frames += frames[-1:] * min(int(repeat[1]), KEPT_FRAMES)
        # A source line such as `pass` or `size: int` looks like an error too, but is indented.
        elif (
            frames
            and (error := _ERROR.match(line))
            and (_LOOKS_RAISED.search(error["error"]) or whole.find(line) == margin)
        ):
            found.append(failure("python", error["error"], error["message"] or "", frames[::-1]))
            frames = None
    return sorted(found, key=lambda one: one.error.endswith("ExceptionGroup"))


def _dumps(text: str) -> list[Failure]:
    cause = _DUMP_CAUSE.search(text)
    stacks = sorted(re.split(f"(?={_DUMP.pattern})", text)[1:], key=lambda one: not one.startswith("Current"))
    frames = [_frame(one) for one in _FRAME.finditer(stacks[0])] if stacks else []
    if not frames:
        return []
    kind = "hang" if not cause or cause[2] else "wild-access" if "Segmentation" in cause[1] else "abort"
    message = cause[0].rstrip(" (") if cause else "The stack was sampled."
    return [Failure(kind=kind, message=message, frames=tuple(frames[:KEPT_FRAMES]), language="python")]


def _pytest(text: str) -> list[Failure]:
    sections: list[list[str]] = [[]]
    for line in lines_of(text):
        if line.startswith(_CHAINED):
            sections[-1] = []
        elif _PYTEST_TITLE.match(line):
            sections.append([])
        else:
            sections[-1].append(line)
    return [found for lines in sections if (found := _pytest_section(lines))]


def _pytest_section(lines: list[str]) -> Failure | None:
    frames, function, error, recursion = [], "", None, False
    for line in lines:
        if defined := re.match(r"(?:async )?def (\w+)\(", line):
            function = function or defined[1]
        elif place := _PYTEST_PLACE.match(line):
            frames.append(Frame(function=place["function"] or function, file=place["file"], line=int(place["line"])))
            function = ""
        elif line.startswith("!!! Recursion detected"):
            recursion = True
        else:
            error = error or _PYTEST_ERROR.match(line)
    if not frames or not (error or recursion):
        return None
    if not error:
        return failure("python", "RecursionError", "", frames[::-1])
    return failure("python", error["error"] or "AssertionError", error["message"], frames[::-1])


def _frame(found: re.Match[str]) -> Frame:
    return Frame(function=found["function"], file=found["file"], line=int(found["line"]))
