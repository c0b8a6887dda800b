"""gdb's backtraces, of a run or of a core file. A signal says little, so such a report is only a hint."""

import re
from collections import Counter

from workbench.facts.failure import Failure, Frame
from workbench.reports.frames import function_name
from workbench.reports.paste import without_prefix

FRAMES = 256
RECURRING = 10  # frames at one line, in a runaway recursion
_SIGNAL = re.compile(r"(?:received|terminated with) signal (SIG[A-Z]+)[^\n`]*")
_START = re.compile(r"#(\d{1,9}) +(?:0x[0-9a-f]+ in )?(?!0x)(\S.*?) \(")
_END = re.compile(r".*\) (?:at (?P<file>.+):(?P<line>\d{1,9})|from (?P<module>.+))$")
_KINDS = {"SIGFPE": "division-by-zero", "SIGSEGV": "wild-access", "SIGBUS": "wild-access", "SIGINT": "hang"}


def read(text: str) -> list[Failure]:
    frames: list[Frame] = []
    last = -1
    for line in (without_prefix(line[:4000]).rstrip(" `") for line in text.split("\n") if "#" in line):
        if not (start := _START.match(line)) or len(frames) == FRAMES:
            continue
        if int(start[1]) <= last:
            if len(frames) > 1:  # another thread's. A core file shows its first frame twice
                break
            frames = []
        place, last = end.groupdict("") if (end := _END.match(line)) else {}, int(start[1])
        function, number = function_name(start[2].strip("?")), int(place.get("line") or 0)
        frames.append(Frame(function=function, file=place.get("file", ""), line=number, module=place.get("module", "")))
    signal = _SIGNAL.search(text)
    if not any(one.line for one in frames) and not (frames and signal):
        return []
    kind = _KINDS.get(signal[1], "abort") if signal else "wild-access"
    if any("__assert_fail" in one.function for one in frames):
        kind = "assertion-failure"
    elif not signal and any(one.function.endswith("abort") for one in frames):
        kind = "abort"
    elif kind == "wild-access" and max(Counter(frames).values()) >= RECURRING:
        kind = "stack-overflow"
    return [Failure(kind=kind, message=f"gdb: {signal[0] if signal else 'a backtrace'}".rstrip(), frames=tuple(frames))]
