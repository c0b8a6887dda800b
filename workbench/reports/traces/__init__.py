"""Stack traces of the languages that have exceptions or panics."""

import re

from workbench.facts.failure import Failure
from workbench.reports.traces import go, java, javascript, python

_UNSUPPORTED = {
    "Rust": r"thread '[^'\n]*' (?:\(\d+\) )?panicked at ",
    "Ruby": r"\.rb:\d+:in [`']",
    "PHP": r"PHP (?:Fatal error|Stack trace)|#\d+ \S+\.php\(\d+\)",
    "C#": r"\) in \S+\.cs:line \d+|Unhandled [Ee]xception\. System\.",
}


def read_traces(text: str) -> list[Failure]:
    """`text` is without colours, and has one kind of line end."""
    return [failure for reader in (python, java, go, javascript) for failure in reader.read(text)]


def unsupported_language(text: str) -> str:
    return next((name for name, pattern in _UNSUPPORTED.items() if re.search(pattern, text)), "")
