"""Which bytes of the reported input decide the failure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from workbench.experiment.subject import Subject
from workbench.experiment.values import traces
from workbench.facts.contrast import Variant
from workbench.languages.sites import Probed
from workbench.mutate import differing_offsets
from workbench.runtime.wire import UNREADABLE

OFFSETS = 10
TIPPING_OFFSETS = 8  # the rest are left for values
SMALL_CHANGE = 2  # bytes
VALUES = 6
CRITICAL_WEIGHT = 0.5
SPELLINGS = 3  # a value that the input holds more often than this could have come from anywhere


def focus_of(subject: Subject, probed: Probed, variants: Sequence[Variant]) -> list[int]:
    """Those where a small change has tipped the outcome, then those that spell a critical value."""
    found = _tipping(subject.input, variants)
    for value in _critical_values(subject, probed):
        found += _offsets(subject.input, value)
    return list(dict.fromkeys(found))[:OFFSETS]


def _tipping(data: bytes, variants: Sequence[Variant]) -> list[int]:
    votes = Counter[int]()
    for variant in variants:
        if variant.near and variant.outcome != "fails" and len(variant.data) == len(data):
            offsets = differing_offsets(data, variant.data)
            if len(offsets) <= SMALL_CHANGE:
                votes.update(offsets)
    return [offset for offset, _ in votes.most_common(TIPPING_OFFSETS)]


def _critical_values(subject: Subject, probed: Probed) -> list[int]:
    [trace] = traces(subject, probed, [subject.input])
    weights: dict[int, float] = {}
    for site in probed.sites:
        if site.number not in trace:
            continue
        for probe, value in zip(site.probes, trace[site.number].values[-1].tolist(), strict=True):
            if probe.kind == "number" and value != UNREADABLE and probe.weight >= CRITICAL_WEIGHT:
                weights[value] = max(weights.get(value, 0), probe.weight * site.belief)
    return sorted(weights, key=lambda value: -weights[value])[:VALUES]


def _offsets(data: bytes, value: int) -> list[int]:
    """Of the value's lowest byte, in its widest spelling that is rare."""
    for spelling, lowest in _spellings(value):
        if 0 < data.count(spelling) <= SPELLINGS:
            return [found.start() + lowest for found in re.finditer(re.escape(spelling), data)]
    return []


def _spellings(value: int) -> Iterator[tuple[bytes, int]]:
    for width in (4, 2, 1):
        limit = 1 << 8 * width
        if -limit // 2 <= value < limit:
            little = (value % limit).to_bytes(width, "little")
            yield little, 0
            yield little[::-1], width - 1
    yield b"%d" % value, 0
