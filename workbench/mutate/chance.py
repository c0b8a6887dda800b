"""Single changes to an input, chosen at random."""

import random
from collections.abc import Callable
from itertools import islice

from workbench.mutate import binary, text
from workbench.mutate.change import STEPS, USUAL_SIZES, Change, Span
from workbench.mutate.layout import ORDERS, Field, Layout

GROUP_BYTES = 400  # how far a random mutation looks for a group or a number
FIELD_BYTES = 128  # of the header, which holds most fields
COMPARISONS_TRIED = 8  # for one whose operand is in the input


class RandomChanges:
    """Makes changes that suit text or else binary data, with whatever hints have been given to it."""

    def __init__(self, rng: random.Random, layout_of: Callable[[bytes], Layout], *, is_text: bool) -> None:
        self._rng = rng
        self._layout = layout_of
        self._is_text = is_text
        self.tokens: list[bytes] = []  # constants of the program
        self.swaps: list[tuple[bytes, bytes]] = []  # what it compared, and with what
        self.donors: list[bytes] = []  # other inputs
        common = [self._set_byte, self._delete, self._repeat, self._insert, self._splice, self._hint, self._compare]
        if is_text:
            special = [self._token, self._token, self._number, self._group, self._line, self._stretch]
        else:
            special = [self._set_byte, self._set_field, self._set_field, self._set_field, self._record]
        # One that is listed several times is as many times as likely.
        self._ways: list[Callable[[bytes], Change | None]] = [*common, *special, *special, self._truncate]

    def change(self, data: bytes) -> Change:
        if not data:
            return self._insert(data)
        while True:
            if change := self._rng.choice(self._ways)(data):
                return change

    def usually(self) -> bool:
        """True three times in four."""
        return self._below(4) > 0

    def _coin(self) -> bool:
        return self._below(2) > 0

    def _mostly_small(self, bits: int) -> int:
        """A number from 1 up, of fewer than so many bits, with each order of magnitude as likely as another."""
        return 1 + self._below(1 << self._below(bits))

    def _below(self, limit: int) -> int:
        return int(self._rng.random() * limit)  # a third of the cost of randrange

    def _span(self, data: bytes) -> Span:
        start = self._below(len(data))
        return start, min(start + self._mostly_small(8), len(data))

    def _token_span(self, data: bytes) -> Span:
        at = self._below(len(data))
        return next((m.span() for m in text.TOKEN.finditer(data, max(at - 12, 0)) if m.end() > at), (0, 0))

    def _piece(self, data: bytes) -> Span:
        return self._token_span(data) if self._is_text else self._span(data)

    def _set_byte(self, data: bytes) -> Change:
        at = self._below(len(data))
        value = self._below(256) if self._coin() else data[at] ^ 1 << self._below(8)
        return Change("set byte", at, at + 1, bytes([value]))

    def _set_field(self, data: bytes) -> Change | None:
        at = self._below(len(data) if self._coin() else min(len(data), FIELD_BYTES))
        field = Field(at, self._rng.choice((1, 1, 2, 2, 4, 4, 8)), ORDERS[self._below(2)])
        near = field.read(data) + self._rng.choice(STEPS)
        value = near if self._coin() else self._rng.choice(binary.boundaries(field.width) + USUAL_SIZES[:12])
        return Change("set field", at, field.end, field.encode(value)) if field.end <= len(data) else None

    def _delete(self, data: bytes) -> Change:
        return Change("delete bytes", *self._span(data))

    def _truncate(self, data: bytes) -> Change:
        return Change("truncate", self._below(len(data)), len(data))

    def _repeat(self, data: bytes) -> Change:
        return self._repeated("bytes", data, self._span(data))

    def _repeated(self, name: str, data: bytes, span: Span) -> Change:
        times = self._mostly_small(7)
        return Change(f"repeat {name}", span[0], span[0], data[span[0] : span[1]] * times)

    def _rearrange(self, name: str, data: bytes, span: Span) -> Change:
        way = self._below(3)
        if way == 0:
            return Change(f"delete {name}", *span)
        if way == 1:
            return self._repeated(name, data, span)
        at = self._piece(data)[0]
        return Change(f"copy {name}", at, at, data[span[0] : span[1]])

    def _insert(self, data: bytes) -> Change:
        at = self._below(len(data) + 1)
        return Change("insert bytes", at, at, self._rng.randbytes(1) * (self._mostly_small(6)))

    def _splice(self, data: bytes) -> Change | None:
        if not (donor := self._rng.choice(self.donors)):
            return None
        start, end = self._piece(data)
        left, right = self._span(donor)
        if not self._is_text and self._coin():
            return Change("splice", start, end, donor[start:end])  # the same field of another file
        return Change("splice", start, end, donor[left:right])

    def _hint(self, data: bytes) -> Change | None:
        if not self.tokens:
            return None
        token = self._rng.choice(self.tokens)
        start, end = self._piece(data)
        if not self._is_text:  # keep the offsets of what follows
            end = min(start + len(token), len(data))
        return Change("use constant", start, end if self._coin() else start, token)

    def _compare(self, data: bytes) -> Change | None:
        if not self.swaps:
            return None
        for _ in range(COMPARISONS_TRIED):
            old, new = self._rng.choice(self.swaps)
            at = data.find(old, self._below(len(data)))
            if at < 0:
                at = data.find(old)
            if at >= 0:
                return Change("match comparison", at, at + len(old), new)
        return None

    def _record(self, data: bytes) -> Change | None:
        if not (lengths := self._layout(data).lengths):
            return None
        field, _, end, *_ = self._rng.choice(lengths)
        step = self._rng.choice(STEPS)
        if self._coin():
            return Change("set field", field.at, field.end, field.encode(field.read(data) + step))
        if step < 0:
            return Change("shrink record", max(end + step, min(field.end, end)), end)
        return Change("grow record", end, end, data[end - 1 : end] * (step << self._below(5)))

    def _token(self, data: bytes) -> Change:
        if self._coin():
            return self._rearrange("token", data, self._token_span(data))
        start, end = self._token_span(data)
        return Change("replace token", *self._token_span(data), data[start:end])

    def _stretch(self, data: bytes) -> Change:
        start, end = self._token_span(data)
        size = max(end - start + self._rng.choice(STEPS), 1) if self.usually() else self._rng.choice(USUAL_SIZES)
        return Change("resize token", start, end, data[start:end][:size].ljust(size, data[end - 1 : end]))

    def _number(self, data: bytes) -> Change | None:
        at = self._below(len(data))
        if not (number := text.NUMBER.search(data, at, at + GROUP_BYTES)):
            return None
        old = int(number[0], 16 if b"x" in number[0].lower() else 10)
        new = old + self._rng.choice(STEPS) if self._coin() else self._rng.choice(text.NUMBERS)
        return Change("set number", *number.span(), b"%d" % new)

    def _line(self, data: bytes) -> Change:
        at = self._below(len(data))
        start = data.rfind(b"\n", 0, at) + 1
        end = data.find(b"\n", at) + 1 or len(data)
        return self._rearrange("line", data, (start, end))

    def _group(self, data: bytes) -> Change | None:
        at = self._below(len(data))
        if not (found := list(islice(text.groups(data, at, at + GROUP_BYTES), 1 + self._below(4)))):
            return None
        (start, end), (left, right) = found[-1]
        if self._below(3):
            return self._rearrange("group", data, (start, end))
        depth = self._rng.choice((0, 2, 3, 16, 200))
        return Change("nest group", start, end, data[start:left] * depth + data[left:right] + data[right:end] * depth)
