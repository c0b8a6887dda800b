"""What the readers of stack traces share."""

import re
from collections.abc import Iterator, Sequence

from workbench.facts.failure import Failure, Frame
from workbench.reports.kinds import looked_up
from workbench.reports.paste import without_prefix

KEPT_FRAMES = 256  # as the sanitizers keep
LONGEST_LINE = 2000
TIMED_OUT = "WorkbenchTimeout"  # what an agent calls the end of a run's time
_KINDS = {
    rf"{TIMED_OUT}|^KeyboardInterrupt|test timed out|^SIGQUIT|^SIGABRT: abort|^Timeout|TestTimedOut": "hang",
    r"^RecursionError|StackOverflowError|Maximum call stack size|stack overflow": "stack-overflow",
    r"MemoryError|out of memory|Invalid (?:string|typed array) length|makeslice: |allocation failed": "out-of-memory",
    r"^IndexError|IndexOutOfBounds|index out of range|slice bounds out of range": "index-out-of-bounds",
    r"NullPointer|'NoneType' object|nil pointer|nil map|propert(?:y|ies) .*(?:undefined|null)": "null-dereference",
    r"ZeroDivision|(?:/|divide|Division) by zero": "division-by-zero",
    r"^\S*Assertion\w*Error": "assertion-failure",
}


def lines_of(text: str) -> Iterator[str]:
    return (without_prefix(line[:LONGEST_LINE]).rstrip() for line in text.split("\n"))


def failure(language: str, error: str, message: str, frames: Sequence[Frame]) -> Failure:
    """`frames` are innermost first."""
    headline = ": ".join(filter(None, [error, message]))
    kind = looked_up(_KINDS, headline, _uncaught(error))
    return Failure(kind=kind, message=headline, frames=tuple(frames[:KEPT_FRAMES]), language=language, error=error)


def _uncaught(error: str) -> str:
    """`uncaught-value-error` for `ValueError`."""
    name = re.split(r"[.$]", error)[-1]
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*", name)
    return "-".join(["uncaught", *words]).lower()
