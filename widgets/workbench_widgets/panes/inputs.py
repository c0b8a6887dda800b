"""The two inputs against each other, as text or as hex."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from workbench.handover.excerpts import is_text
from workbench_widgets.text import Line, Span, decoded, fit, visible, width_of, wrap

SHOWN_BYTES = 2048  # around the first difference
EXCERPT_BYTES = 120
TEXT_CONTEXT, HEX_CONTEXT = 48, 8  # bytes before it
ALIGNED_BYTES = 256  # aligning takes quadratic time; beyond this, bytes are compared in place
DIVIDER = Span(" │ ", "border")
SIDES = ("crashing", "passing")


def excerpt(data: bytes) -> str:
    """The start of an input, for a row; the hand-over has it whole."""
    start = data[:EXCERPT_BYTES]
    start, shown = (start, visible(decoded(start))) if is_text(start) else (start[:16], start[:16].hex(" "))
    return (shown or "(empty)") + (f"… ({len(data):,} bytes)" if len(data) > len(start) else "")


def _shared_start(first: bytes, second: bytes) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[:middle] == second[:middle] else (low, middle - 1)
    return low


class InputPair:
    def __init__(self, crashing: bytes, passing: bytes) -> None:
        self.inputs = crashing, passing
        self.first = _shared_start(crashing, passing)
        self.is_text = is_text(crashing[max(self.first - SHOWN_BYTES, 0) : self.first + SHOWN_BYTES])
        self.start = max(self.first - (TEXT_CONTEXT if self.is_text else HEX_CONTEXT), 0) // 16 * 16
        self.changed: tuple[set[int], set[int]] = set(), set()
        tail = _shared_start(crashing[self.first :][::-1], passing[self.first :][::-1])
        left, right = (data[self.first : len(data) - tail][:SHOWN_BYTES] for data in self.inputs)
        if max(len(left), len(right)) > ALIGNED_BYTES:
            differing = {self.first + i for i, (one, other) in enumerate(zip_longest(left, right)) if one != other}
            self.changed = differing, differing
            return
        for tag, *bounds in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            for side in (0, 1) if tag != "equal" else ():
                self.changed[side].update(range(self.first + bounds[2 * side], self.first + bounds[2 * side + 1]))

    def glance(self, side: int, width: int) -> Line:
        """Exactly `width` cells around the first difference."""
        if not self.is_text:
            return self._glance_as_hex(side, width)
        start = max(self.first - width, 0)
        while start < self.first and 2 * width_of(self._text(side, start, self.first)) > width + 4:
            start += 1
        start = 0 if len(self.inputs[side]) <= width and width_of(self._text(side, 0, width)) <= width else start
        spans = [Span("…", "dim")] * bool(start)
        for span in self._text(side, start, start + width + 1):
            if width_of([*spans, span]) > width:
                return [*spans, span._replace(text=fit(span.text + " ", width - width_of(spans)))]
            spans.append(span)
        return [*spans, Span(" " * (width - width_of(spans)))]

    def as_text(self, width: int) -> Iterator[Line]:
        half = (width - 3) // 2
        columns = [list(self._wrapped(side, half)) for side in (0, 1)]
        for left, right in zip_longest(*columns, fillvalue=()):
            yield [*left, Span(" " * (half - width_of(left))), DIVIDER, *right]

    def as_hex(self, width: int) -> Iterator[Line]:
        step = next((step for step in (16, 8) if 8 * step + 12 <= width), 4)
        for offset in range(self.start, min(max(map(len, self.inputs)), self.start + SHOWN_BYTES), step):
            left, right = (self._hex(side, range(offset, offset + step)) for side in (0, 1))
            yield [Span(f"{offset:05x}  ", "dim"), *left, DIVIDER, *right]

    def _glance_as_hex(self, side: int, width: int) -> Line:
        count = width // 3
        start = max(self.first - count // 2, 0)
        return [*self._hex(side, range(start, start + count))[: 2 * count], Span(" " * (width % 3))]

    def _style(self, side: int, offset: int) -> str:
        return f"bold underline {SIDES[side]} on {SIDES[side]}_line" if offset in self.changed[side] else ""

    def _text(self, side: int, start: int, end: int) -> list[Span]:
        spans: list[Span] = []
        offset = start
        for char in decoded(self.inputs[side][start:end]):
            style = self._style(side, offset)
            offset += len(char.encode(errors="surrogateescape"))
            if spans and spans[-1].style == style:
                spans[-1] = Span(spans[-1].text + visible(char), style)
            else:
                spans.append(Span(visible(char), style))
        return spans

    def _wrapped(self, side: int, width: int) -> Iterator[Line]:
        offset = self.start
        for line in self.inputs[side][offset : offset + SHOWN_BYTES].splitlines(keepends=True):
            yield from wrap(self._text(side, offset, offset + len(line)), width)
            offset += len(line)

    def _hex(self, side: int, offsets: range) -> list[Span]:
        digits, letters = [], []
        for offset in offsets:
            byte, style = self.inputs[side][offset : offset + 1], self._style(side, offset)
            digits += [Span(byte.hex(), style) if byte else Span("  "), Span(" ")]
            letters.append(Span(byte.decode() if b" " <= byte <= b"~" else "·", style or "dim") if byte else Span(" "))
        return digits + letters
