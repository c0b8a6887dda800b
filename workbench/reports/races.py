"""ThreadSanitizer's data races. No input decides one, so they are explored and not repaired."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.frames import FRAME_CHARACTERS, function_name, number_in
from workbench.reports.paste import without_prefix

_ACCESS = re.compile(r"(?i)(?:read|write) of size \d+ at \S+ by ")
_FRAME = re.compile(r"#(\d{1,9}) (.+?) (?:<null>|((?:/|\.|\S+\.\w+:).*?):(\d{1,9})(?::\d+)?|\S+) \(\S+\+0x")


def read(text: str) -> list[Failure]:
    report = text.partition("WARNING: ThreadSanitizer: data race")[2].partition("SUMMARY: ")[0]
    accesses = _ACCESS.split(report)[1:]
    if not accesses:
        return []
    own, other, *_ = [*accesses, ""]
    return [Failure(kind="data-race", message="ThreadSanitizer: data race", frames=_stack(own), raced_at=_stack(other))]


def _stack(text: str) -> tuple[Frame, ...]:
    """The frames up to where their numbers start again."""
    frames: list[Frame] = []
    for line in text.split("\n"):
        found = _FRAME.match(without_prefix(line[:FRAME_CHARACTERS]))
        if not found:
            continue
        if int(found[1]) != len(frames):
            break
        frames.append(Frame(function=function_name(found[2]), file=found[3] or "", line=number_in(found, 4)))
    return tuple(frames)
