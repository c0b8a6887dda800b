"""What the readers of stack traces share."""

import re
from collections.abc import Iterator, Sequence

from workbench.facts.failure import Failure, Frame
from workbench.reports.paste import without_prefix

KEPT_FRAMES = 256  # as the sanitizers keep
LONGEST_LINE = 2000
TIMED_OUT = "WorkbenchTimeout"  # what an agent calls the end of a run's time
_KINDS = {
    "hang": rf"{TIMED_OUT}|^KeyboardInterrupt|test timed out|^SIGQUIT|^SIGABRT: abort|^Timeout|TestTimedOut",
    "stack-overflow": r"^RecursionError|StackOverflowError|Maximum call stack size|stack overflow",
    "out-of-memory": r"MemoryError|out of memory|Invalid (?:string|typed array) length|makeslice: |allocation failed",
    "index-out-of-bounds": r"^IndexError|IndexOutOfBounds|index out of range|slice bounds out of range",
    "null-dereference": r"NullPointer|'NoneType' object|nil pointer|nil map|propert(?:y|ies) .*(?:undefined|null)",
    "division-by-zero": r"ZeroDivision|(?:/|divide|Division) by zero",
    "assertion-failure": r"^\S*Assertion\w*Error",
}


def lines_of(text: str) -> Iterator[str]:
    return (without_prefix(line[:LONGEST_LINE]).rstrip() for line in text.split("\n"))


def failure(language: str, error: str, message: str, frames: Sequence[Frame]) -> Failure:
    """`frames` are innermost first."""
    headline = f"{error}: {message}" if message and error else error or message
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, headline)), "")
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*", re.split(r"[.$]", error)[-1])
    kind = kind or "-".join(["uncaught", *words]).lower()
    return Failure(kind=kind, message=headline, frames=tuple(frames[:KEPT_FRAMES]), language=language, error=error)
