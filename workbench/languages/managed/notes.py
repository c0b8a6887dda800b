"""What an agent leaves after a run.

`E edge count edge count ...` is coverage, in the order first reached; an edge is a file's number and a line.
`V [site, hit, value, ...]` is one hit of a probe site, as JSON; a value is `[kind, number, text]` or null.
"""

import contextlib
import json
import re
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.code.values import Value
from workbench.runtime.wire import FIRST_HITS, KEPT_HITS

_EDGES = re.compile(rb"(?m)^E((?: \d{1,10} \d{1,18})+)$")
_LARGEST = (1 << 63) - 1


class Sample(NamedTuple):
    """One site in one run."""

    hits: int
    clock: int
    rows: list[list[Value | None]]


def features(notes: bytes) -> NDArray[np.uint64]:
    """As the runner gives them for C: each edge with the order of magnitude of its count."""
    words = list(map(int, b"".join(_EDGES.findall(notes)).split()))
    counts = dict(zip(words[::2], words[1::2], strict=True))
    return np.array([edge << 8 | (n if n < 4 else n.bit_length() + 1) for edge, n in counts.items()], np.uint64)


def samples(notes: bytes) -> dict[int, Sample]:
    """The program could have written anything there, and a stack that overflows cuts a line short."""
    found: dict[int, Sample] = {}
    for clock, line in enumerate(notes.split(b"\n")):
        with contextlib.suppress(ValueError, TypeError, OverflowError, RecursionError):
            if line.startswith(b"V "):
                site, hit, *values = json.loads(line[2:])
                row = [_value(*one) if one else None for one in values]
                rows = found[site].rows if site in found else []
                rows.append(row)
                del rows[FIRST_HITS : FIRST_HITS + (len(rows) > KEPT_HITS)]
                found[site] = Sample(max(int(hit), len(rows)), clock, rows)
    return found


def _value(kind: Literal["null"], number: int, text: str) -> Value:
    return Value(kind, max(-_LARGEST, min(int(number), _LARGEST)), str(text).encode(errors="replace").decode())
