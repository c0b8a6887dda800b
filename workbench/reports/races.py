"""ThreadSanitizer's data races. No input decides one, so they are explored and not repaired."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.frames import function_name
from workbench.reports.paste import without_prefix

_ACCESS = re.compile(r"(?i)(?:read|write) of size \d+ at \S+ by ")
_FRAME = re.compile(r"#(\d{1,9}) (.+?) (?:<null>|((?:/|\.|\S+\.\w+:).*?):(\d{1,9})(?::\d+)?|\S+) \(\S+\+0x")


def read(text: str) -> list[Failure]:
    report = text.partition("WARNING: ThreadSanitizer: data race")[2].partition("SUMMARY: ")[0]
    stacks = [_stack(part) for part in _ACCESS.split(report)[1:3]]
    if not stacks:
        return []
    message = "ThreadSanitizer: data race"
    return [Failure(kind="data-race", message=message, frames=stacks[0], raced_at=stacks[1] if stacks[1:] else ())]


def _stack(text: str) -> tuple[Frame, ...]:
    frames: list[Frame] = []
    for found in filter(None, (_FRAME.match(without_prefix(line[:4000])) for line in text.split("\n"))):
        if int(found[1]) != len(frames):
            break
        frames.append(Frame(function=function_name(found[2]), file=found[3] or "", line=int(found[4] or 0)))
    return tuple(frames)
