"""Stack traces of the languages that have exceptions or panics."""

from workbench.facts.failure import Failure
from workbench.reports.kinds import looked_up
from workbench.reports.traces import go, java, javascript, python

_UNSUPPORTED = {
    r"thread '[^'\n]*' (?:\(\d+\) )?panicked at ": "Rust",
    r"\.rb:\d+:in [`']": "Ruby",
    r"PHP (?:Fatal error|Stack trace)|#\d+ \S+\.php\(\d+\)": "PHP",
    r"\) in \S+\.cs:line \d+|Unhandled [Ee]xception\. System\.": "C#",
}


def read_traces(text: str) -> list[Failure]:
    """`text` is without colours, and has one kind of line end."""
    return python.read(text) + java.read(text) + go.read(text) + javascript.read(text)


def unsupported_language(text: str) -> str:
    """The name of the language that a trace is from, if it is one that the workbench cannot repair."""
    return looked_up(_UNSUPPORTED, text, "")
