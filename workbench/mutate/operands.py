"""Turn the operands of a comparison that the program made into changes of its input."""

from collections.abc import Iterator

from workbench.mutate.change import Change

PLACES_TRIED = 4


def spellings(left: bytes, right: bytes) -> Iterator[tuple[bytes, bytes]]:
    """How the input may hold one operand, each with what to write there: the other, or a neighbour of it."""
    for old, new in ((left, right), (right, left)):
        if len(old) == len(new) and len(old) in (1, 2, 4, 8):
            for step in (0, -1, 1):
                yield from _integers(_signed(old), _signed(new) + step, len(old))
        if old:
            yield old, new


def substitutions(data: bytes, old: bytes, new: bytes) -> Iterator[Change]:
    at = -1
    for _ in range(PLACES_TRIED):
        if (at := data.find(old, at + 1)) < 0:
            return
        yield Change("match comparison", at, at + len(old), new)


def _signed(operand: bytes) -> int:
    return int.from_bytes(operand, "little", signed=True)


def _integers(old: int, new: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    for width in (8, 4, 2, 1):
        top = 1 << 8 * width
        if width <= size and -top // 2 <= min(old, new) <= max(old, new) < top:
            yield (old % top).to_bytes(width, "big"), (new % top).to_bytes(width, "big")
            yield (old % top).to_bytes(width, "little"), (new % top).to_bytes(width, "little")
    yield b"%d" % old, b"%d" % new
