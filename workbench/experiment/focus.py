"""Which bytes of the reported input decide the failure."""

from collections import Counter
from collections.abc import Iterator

from workbench.experiment.lab import Lab
from workbench.experiment.values import probed_build, traces
from workbench.facts.state import State
from workbench.mutate import differing_offsets
from workbench.runtime.wire import UNREADABLE

OFFSETS = 10
SPELLINGS = 3  # a value that the input holds more often than this could have come from anywhere


def focus_of(state: State, lab: Lab) -> list[int]:
    """Those where a small change has tipped the outcome, then those that spell a critical value."""
    assert state.reproduction
    data = state.reproduction.input
    tipped = (one.data for one in state.contrast.variants if one.outcome != "fails" and one.near)
    changes = (differing_offsets(data, other) for other in tipped if len(other) == len(data))
    votes = Counter(offset for offsets in changes if len(offsets) <= 2 for offset in offsets)
    spelled = (offset for value in _critical_values(state, lab, data) for offset in _offsets(data, value))
    return list(dict.fromkeys([*(offset for offset, _ in votes.most_common(OFFSETS - 2)), *spelled]))[:OFFSETS]


def _critical_values(state: State, lab: Lab, data: bytes) -> list[int]:
    trace, weights = traces(state, lab, [data])[0], dict[int, float]()
    for point in (one for one in probed_build(state, lab).points if one.number in trace):
        for probe, value in zip(point.probes, trace[point.number].values[-1].tolist(), strict=True):
            if probe.kind == "number" and value != UNREADABLE and probe.weight >= 0.5:
                weights[value] = max(weights.get(value, 0), probe.weight * point.belief)
    return sorted(weights, key=lambda value: -weights[value])[:6]


def _offsets(data: bytes, value: int) -> Iterator[int]:
    """Of the value's lowest byte, in its widest spelling that is rare."""
    fitting = (width for width in (4, 2, 1) if -(1 << 8 * width - 1) <= value < 1 << 8 * width)
    little = [(value % (1 << 8 * width)).to_bytes(width, "little") for width in fitting]
    spellings = [pair for one in little for pair in ((one, 0), (one[::-1], len(one) - 1))]
    for spelling, lowest in (*spellings, (b"%d" % value, 0)):
        if 0 < data.count(spelling) <= SPELLINGS:
            at = -1
            while (at := data.find(spelling, at + 1)) >= 0:
                yield at + lowest
            return
