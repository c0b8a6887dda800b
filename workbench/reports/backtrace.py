"""gdb's backtraces, of a run or of a core file. A signal says little, so such a report is only a hint."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame
from workbench.reports.frames import FRAME_CHARACTERS, function_name, number_in
from workbench.reports.paste import without_prefix

FRAMES = 256
RECURRING = 10  # frames at one line, in a runaway recursion
WRAPPED_LINES = 8  # that one frame may take
_CONTINUES = re.compile(r"at \S+:\d+$|from /|\(\w+=")
_SIGNAL = re.compile(r"(?:received|terminated with) signal (SIG[A-Z]+)[^\n`]*")
_NUMBER = re.compile(r"#\d{1,9} ")
_START = re.compile(r"#(\d{1,9}) +(?:0x[0-9a-f]+ in )?(?!0x)(\S.*?) \(")
_END = re.compile(r".*\) (?:at (?P<file>.+):(?P<line>\d{1,9})|from (?P<module>.+))$")
_KINDS = {"SIGFPE": "division-by-zero", "SIGSEGV": "wild-access", "SIGBUS": "wild-access", "SIGINT": "hang"}


def read(text: str) -> list[Failure]:
    frames = _first_stack(text)
    if not frames:
        return []
    if signal := _SIGNAL.search(text):
        kind = _kind(frames, _KINDS.get(signal[1], "abort"))
        return [Failure(kind=kind, message=f"gdb: {signal[0]}".rstrip(), frames=frames)]
    if not any(frame.line or frame.function == "main" for frame in frames):
        return []
    aborted = any(frame.function.endswith("abort") for frame in frames)
    kind = _kind(frames, "abort" if aborted else "wild-access")
    return [Failure(kind=kind, message="gdb: a backtrace", frames=frames)]


def _first_stack(text: str) -> tuple[Frame, ...]:
    frames: list[Frame] = []
    last = -1
    for number, frame in _numbered_frames(text):
        if number <= last:
            if len(frames) > 1:  # another thread's
                break
            frames = []  # a core file shows its first frame twice
        last = number
        frames.append(frame)
    return tuple(frames[:FRAMES])


def _numbered_frames(text: str) -> Iterator[tuple[int, Frame]]:
    for found in islice(_frame_starts(text), FRAMES + 1):
        frame = Frame(function=function_name(found[2].strip("?")))
        if end := _END.match(found.string):
            place = end.groupdict("")
            frame = replace(frame, file=place["file"], line=number_in(end, "line"), module=place["module"])
        yield int(found[1]), frame


def _frame_starts(text: str) -> Iterator[re.Match[str]]:
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if _NUMBER.search(line) and (start := _START.match(_unwrapped(lines[number : number + WRAPPED_LINES]))):
            yield start


def _unwrapped(lines: list[str]) -> str:
    """The first line with those that continue it. gdb breaks a frame between arguments, and before its place."""
    frame, *following = (without_prefix(line[:FRAME_CHARACTERS]).rstrip(" `") for line in lines)
    for line in following:
        if line.startswith("#") or not (frame.endswith((",", "(")) or _CONTINUES.match(line)):
            break
        frame += f" {line}"
    return frame[:FRAME_CHARACTERS]


def _kind(frames: tuple[Frame, ...], signalled: str) -> str:
    """The stack may say more than the signal."""
    if any("__assert_fail" in frame.function for frame in frames):
        return "assertion-failure"
    if signalled == "wild-access" and max(Counter(frames).values()) >= RECURRING:
        return "stack-overflow"
    return signalled
