"""ThreadSanitizer's reports. No input decides a data race, so one is explored and not repaired."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.frames import FRAME_CHARACTERS, function_name, number_in
from workbench.reports.paste import without_prefix

_HEADLINE = re.compile(r"(?<=WARNING: )ThreadSanitizer: (data race|heap-use-after-free)")
_ACCESS = re.compile(r"(?i)(?:read|write) of size \d+ at \S+ by ")
_FRAME = re.compile(r"#(\d{1,9}) (.+?) (?:<null>|((?:/|\.|\S+\.\w+:).*?):(\d{1,9})(?::\d+)?|\S+) \(\S+\+0x")


def read(text: str) -> list[Failure]:
    headline = _HEADLINE.search(text)
    if not headline:
        return []
    report = text[headline.end() :].partition("SUMMARY: ")[0]
    accesses = _ACCESS.split(report)[1:]
    if not accesses:
        return []
    own, other, *_ = [*accesses, ""]
    if headline[1] == "heap-use-after-free":
        return [Failure(kind=headline[1], message=headline[0], frames=_stack(own), freed_at=_stack(other))]
    return [Failure(kind="data-race", message=headline[0], frames=_stack(own), raced_at=_stack(other))]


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
