"""What instrumented code reports about a Python, JavaScript, Go or Java program."""

from typing import Literal, NamedTuple

LINE_BITS = 16  # an edge is a file's number, shifted by this, and a line


class Value(NamedTuple):
    kind: Literal["null", "bool", "int", "string", "bytes", "sized", "shared", "object"]
    number: int  # or the length
    text: str  # the start of a string, or else what to show
