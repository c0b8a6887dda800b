"""Tracebacks with their chains and groups, pytest's reports, and faulthandler's dumps."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import KEPT_FRAMES, failure, lines_of

_START = re.compile(r"(?:Exception Group )?Traceback \(most recent call last\):")
_FRAME = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d{1,9}),? in (?P<function>\S+)')
_IPYTHON_FRAME = re.compile(r"File (?P<file>[^\s\"]\S*):(?P<line>\d{1,9}), in (?P<function>[\w.<>]+)")
_REPEAT = re.compile(r"\[Previous line repeated (\d{1,9}) more times?\]")
_ERROR = re.compile(r"(?P<error>(?:[A-Za-z_][\w<>]*\.)*[A-Za-z_]\w*)(?:: ?(?P<message>.*))?$")
_LOOKS_RAISED = re.compile(r"(?:Error|Exception|Interrupt|Group|Timeout|Iteration|Warning|Exit|\.error)$")
_DUMP = re.compile(r"(?:Current thread|Thread|Stack)\b.*\(most recent call first\):")
_DUMP_CAUSE = re.compile(r"Fatal Python error: (.+)|(Timeout) \(")
_PYTEST_TITLE = re.compile(r"(?m)^_{3,} \S.* _{3,}$")
_PYTEST_DEFINITION = re.compile(r"(?:async )?def (\w+)\(")
_PYTEST_PLACE = re.compile(
    r"(?P<file>[^\s:][^:]*\.py):(?P<line>\d{1,9}):(?: in (?P<function>\S+)| (?P<error>[\w.]+))?$"
)
_PYTEST_ERROR = re.compile(r"E\s+(?:(?P<error>[\w.]+): ?|(?=assert ))(?P<message>.*)")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_AFTER_CHAIN = re.compile(rf"(?m)^(?:{'|'.join(_CHAINED)}).*")


def read(text: str) -> list[Failure]:
    if "(most recent call last" in text:
        return _tracebacks(text) or _dumps(text)
    if "(most recent call first" in text:
        return _dumps(text)
    if ".py:" in text and re.search(r"(?m)(?:^|\s)E {3}", text):
        return _pytest(text)
    return _tracebacks(text) if '", line ' in text else []


def _tracebacks(text: str) -> list[Failure]:
    """Of a chain the last counts, since the others were handled; of a group, its members."""
    found: list[Failure] = []
    traceback = _Traceback(None)
    for whole, bare in zip(text.split("\n"), lines_of(text), strict=True):
        line = bare.lstrip("|+ ")  # a group draws a box around its members
        if start := _START.search(whole):
            traceback = _Traceback(start.start())
        elif line.startswith(_CHAINED):
            del found[-1:]
        elif ended := traceback.read(line, whole.find(line)):
            found.append(ended)
            traceback = _Traceback(None)
    if not found:
        return traceback.cut_short()
    return sorted(found, key=lambda one: one.error.endswith("ExceptionGroup"))


class _Traceback:
    """One that is being read, and whose first line starts at the column `margin`. None: that line was left out."""

    def __init__(self, margin: int | None) -> None:
        self._margin = margin
        self._frames: list[Frame] = []

    def read(self, line: str, column: int) -> Failure | None:
        """Take the next line. The one that names the error gives the failure."""
        if frame := _FRAME.search(line) or _IPYTHON_FRAME.match(line):
            self._frames.append(_frame(frame))
        elif repeat := _REPEAT.search(line):
            self._frames += self._frames[-1:] * min(int(repeat[1]), KEPT_FRAMES)
        elif self._frames and (error := _ERROR.match(line)):
            return self._raised(error, column)
        return None

    def cut_short(self) -> list[Failure]:
        """What is left of one whose end is missing. It names no error."""
        if self._margin is None or not self._frames:
            return []
        return [failure("python", "", "The traceback is cut short.", self._frames[::-1])]

    def _raised(self, error: re.Match[str], column: int) -> Failure | None:
        """A source line such as `pass` or `size: int` looks like an error too, but is indented."""
        if column == self._margin or _LOOKS_RAISED.search(error["error"]):
            return failure("python", error["error"], error["message"] or "", self._frames[::-1])
        return None


def _dumps(text: str) -> list[Failure]:
    """The stack of the current thread, or else the first."""
    stacks = re.split(f"(?={_DUMP.pattern})", text)[1:]
    stack = max(stacks, key=lambda one: one.startswith("Current"), default="")
    frames = tuple(map(_frame, _FRAME.finditer(stack)))
    if not frames:
        return []
    kind, message = _dump_cause(text)
    return [Failure(kind=kind, message=message, frames=frames[:KEPT_FRAMES], language="python")]


def _dump_cause(text: str) -> tuple[str, str]:
    """The kind of failure and its message."""
    cause = _DUMP_CAUSE.search(text)
    if not cause:
        return "hang", "The stack was sampled."
    if timeout := cause[2]:
        return "hang", timeout
    kind = "wild-access" if "Segmentation" in cause[1] else "abort"
    return kind, cause[0].rstrip(" (")


def _pytest(text: str) -> list[Failure]:
    sections = _PYTEST_TITLE.split("\n".join(lines_of(text)))
    return list(filter(None, map(_failed_test, sections)))


def _failed_test(section: str) -> Failure | None:
    """Of a chain of exceptions, the last."""
    lines = _AFTER_CHAIN.split(section)[-1].split("\n")
    frames = _pytest_frames(lines)
    if not frames:
        return None
    if error := next(filter(None, map(_PYTEST_ERROR.match, lines)), None):
        return failure("python", error["error"] or "AssertionError", error["message"], frames)
    if "\n!!! Recursion detected" in section:
        return failure("python", "RecursionError", "", frames)
    return None


def _pytest_frames(lines: list[str]) -> list[Frame]:
    """Innermost first. In pytest's long form, a frame's function shows only in the source above its place."""
    frames = []
    defined = ""
    for line in lines:
        if definition := _PYTEST_DEFINITION.match(line):
            defined = defined or definition[1]
        elif place := _PYTEST_PLACE.match(line):
            frames.append(Frame(function=place["function"] or defined, file=place["file"], line=int(place["line"])))
            defined = ""
    return frames[::-1]


def _frame(found: re.Match[str]) -> Frame:
    return Frame(function=found["function"], file=found["file"], line=int(found["line"]))
