"""The parts of an issue's text: its blocks of code, the files that it attaches, and the output that it expects."""

import re
import textwrap
from itertools import filterfalse
from urllib.parse import unquote

from workbench.reports import read_report

_FENCED = re.compile(r"(?ms)^[ \t]*(?P<fence>```++|~~~++)[^\n`]*\n(?P<body>.*?)(?:^[ \t]*(?P=fence)|\Z)")
_INDENTED = re.compile(r"(?m)(?:\A|(?<=\n\n))(?:(?: {4}|\t).*\n?|\n(?= {4}|\t))+")
_SPAN = re.compile(r"(?<!`)`([^`\n]{1,4096})`")
_LINK = re.compile(r"\[([^][\n]{1,255})\]\(|https?://\S{1,2000}/([^\s/)]+)")
_ATTACHING = re.compile(r"(?im)^.*\b(?:attach\w*|reproducer|test ?case|input file)\b.*")
_EXPECTED = re.compile(
    r"(?i)\b(?:expected output|(?:should|expected it to) (?:print|output))[\s:*#]*+"
    r"(?:```.*\n(?P<block>(?:(?!```).*\n){1,40})```|`(?P<span>[^`\n]+)`)"
)
_QUOTED_INPUT = re.compile(
    r"(?im)\b(?:file|input|contents?|document|data)\b[^\n`]{0,60}\n\s*^```[^\n`]*\n(?P<body>(?:(?!```).*\n){1,2000})```"
)


def blocks(text: str) -> list[str]:
    """Those in fences, then those that are indented."""
    fenced = [one["body"] for one in _FENCED.finditer(text)]
    indented = _INDENTED.findall(_FENCED.sub("", text))
    return list(map(textwrap.dedent, fenced + indented))


def spans(text: str) -> list[str]:
    """The code inside sentences."""
    return _SPAN.findall(text)


def attachments(text: str) -> list[str]:
    """Words that may name an attached file: those of links, and of the lines that speak of one."""
    linked = [unquote(label or end) for label, end in _LINK.findall(text)]
    mentioned = re.findall(r"\b\w[\w.+-]{0,254}\.\w+", "\n".join(_ATTACHING.findall(text)))
    return linked + mentioned


def expected_output(text: str) -> str:
    """Only code that is called the expected output. Prose about what should happen is left to the engineer."""
    found = _EXPECTED.search(text)
    return (found["block"] or found["span"]).strip() if found else ""


def quoted_input(text: str) -> str:
    """The block that the words before it call a file or an input; empty if there is none."""
    bodies = (found["body"] for found in _QUOTED_INPUT.finditer(text))
    return next(filterfalse(_is_output, bodies), "")


def _is_output(block: str) -> bool:
    return bool(read_report(block) or block.startswith("$ "))
