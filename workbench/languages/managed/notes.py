"""What an agent leaves after a run.

`E edge count edge count ...` is coverage, in the order first reached; an edge is a file's number and a line.
`V [site, hit, value, ...]` is one hit of a probe site, as JSON; a value is `[kind, number, text]` or null.
"""

import json
import re
from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.code.values import Value
from workbench.runtime.wire import FIRST_HITS, KEPT_HITS

_EDGES = re.compile(rb"(?m)^E((?: \d{1,10} \d{1,18})+)$")
_HIT = re.compile(rb"(?m)^V (\[(\d{1,6}),.*\])$")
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
    by_site: dict[bytes, list[re.Match[bytes]]] = defaultdict(list)
    for line in _HIT.finditer(notes):
        by_site[line[2]].append(line)
    found = {}
    for site, lines in by_site.items():
        kept = lines[:FIRST_HITS] + lines[FIRST_HITS:][FIRST_HITS - KEPT_HITS :]
        hits = [(line, hit) for line in kept if (hit := _decoded(line[1]))]
        if hits:
            last, (number, _) = hits[-1]
            found[int(site)] = Sample(max(number, len(hits)), last.start(), [row for _, (_, row) in hits])
    return found


def _decoded(line: bytes) -> tuple[int, list[Value | None]] | None:
    """A hit's number and its values."""
    try:
        _, hit, *values = json.loads(line)
        return int(hit), [_value(*one) if one else None for one in values]
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None


def _value(kind: Literal["null"], number: int, text: str) -> Value:
    if not (isinstance(number, int) and -_LARGEST <= number <= _LARGEST):
        number = max(-_LARGEST, min(int(number), _LARGEST))
    return Value(kind, number, "" if text == "" else str(text).encode(errors="replace").decode())
