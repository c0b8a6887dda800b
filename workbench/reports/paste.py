"""Undo what terminals, CI systems and issue trackers do to a report, and hold it to the limits."""

import re

from workbench.errors import BadInput
from workbench.text import text_of

REPORT_BYTES = 16 << 20  # a whole CI log fits
LINE_CHARACTERS = 64 << 10  # the longest frames are C++ templates of a few thousand
FRAMES = 50_000  # the sanitizers stop at 256 a stack

_COLOUR = re.compile(r"(?:\x1b|\^\[|␛)\[[0-9;?]{0,40}[A-Za-z]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\ufeff")
_PREFIX = re.compile(
    r"""(?: [\s>`]                                                              # indentation, quoting
          | \[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?\s  # a timestamp
          | \[[^]]{1,60}\]\s                                                    # a tag or a level
          | \d+:\s                                                              # CTest
          | [\w.-]{1,80}\s+\|\s                                                 # docker compose
          | \#\d+\s\d+\.\d+\s                                                   # docker build
        )*""",
    re.VERBOSE,
)


def decode_report(data: bytes) -> str:
    """The text of a report that someone handed in. One past a limit is refused."""
    advice = "Cut it down to the report of the crash."
    if len(data) > REPORT_BYTES:
        raise BadInput(f"The report is larger than {REPORT_BYTES >> 20} MiB.", advice)
    text = text_of(data, errors="replace")
    if re.search(rf"(?<![^\r\n])[^\r\n]{{{LINE_CHARACTERS + 1}}}", text):
        raise BadInput(f"The report has a line longer than {LINE_CHARACTERS >> 10} KiB.", advice)
    if len(re.findall(r"#\d+\s+0x", text)) > FRAMES:
        raise BadInput(f"The report has more than {FRAMES:,} frames.", advice)
    return text


def plain(text: str) -> str:
    """Without colours, and with one kind of line end and of space."""
    return _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def without_prefix(line: str) -> str:
    """Only for a line that starts with a path; every other pattern is searched for anywhere in its line."""
    return _PREFIX.sub("", line, count=1)
