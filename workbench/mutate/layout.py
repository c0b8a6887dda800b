"""The length fields and checksums of a binary input, and keeping them true through a change."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from workbench.mutate.change import Change

Order = Literal["little", "big"]
ORDERS: tuple[Order, ...] = ("little", "big")


class Field(NamedTuple):
    at: int
    width: int
    order: Order

    @property
    def end(self) -> int:
        return self.at + self.width

    def read(self, data: bytes | bytearray) -> int:
        return int.from_bytes(data[self.at : self.at + self.width], self.order)

    def encode(self, value: int) -> bytes:
        return (value % (1 << 8 * self.width)).to_bytes(self.width, self.order)

    def write(self, data: bytearray, value: int) -> None:
        data[self.at : self.end] = self.encode(value)


class Seal(NamedTuple):
    """A field that follows from the bytes between `start` and `end`: their checksum, or else their number."""

    field: Field
    start: int
    end: int
    checksum: Callable[[bytes], int] | None = None
    sure: bool = False  # too wide to have matched by chance

    def after(self, change: Change) -> "Seal | None":
        """Nothing, if the change is to the field itself."""
        at, width, order = self.field
        if change.start < at + width and change.end > at:
            return None
        if len(change.text) == change.end - change.start:
            return self
        start = self.start if change.start >= self.start else change.moves(self.start)
        return Seal(Field(change.moves(at), width, order), start, change.moves(self.end), self.checksum, self.sure)

    def grown(self, growth: int) -> "Seal":
        """Over so many more bytes. A field that stood right after them still does."""
        field = self.field
        if field.at == self.end:
            field = field._replace(at=field.at + growth)
        return self._replace(field=field, end=self.end + growth)


class Layout(NamedTuple):
    lengths: tuple[Seal, ...] = ()
    checksums: tuple[Seal, ...] = ()  # inner ones first

    @property
    def doubtful(self) -> bool:
        return any(not seal.sure for seal in self.checksums)

    def apply(self, data: bytes, change: Change, *, trusting: bool = True) -> tuple[bytes, "Layout"]:
        """Make the change and mend the seals. Without trust, only those are mended that cannot be chance."""
        if not (self.lengths or self.checksums):
            return change.applied_to(data), self
        result = bytearray(change.applied_to(data))
        lengths = self.lengths
        if len(result) != len(data):
            lengths = self._mend_lengths(data, change, result, trusting)
        checksums = self._mend_checksums(data, change, result, trusting)
        return bytes(result), Layout(lengths, checksums)

    def versions(self, data: bytes, change: Change) -> list[tuple[bytes, "Layout"]]:
        """A guessed seal may be no seal, and a length that lies is a fault's usual cause, so both are worth a run."""
        trusted = self.apply(data, change)
        if self.doubtful or (self.lengths and len(trusted[0]) != len(data)):
            plain = self.apply(data, change, trusting=False)
            if plain[0] != trusted[0]:
                return [trusted, plain]
        return [trusted]

    def _mend_lengths(self, data: bytes, change: Change, result: bytearray, trusting: bool) -> tuple[Seal, ...]:
        """Write the new lengths into `result`, and give the seals that are left."""
        kept = []
        for old in self.lengths:
            if seal := old.after(change):
                kept.append(seal)
                growth = (seal.end - seal.start) - (old.end - old.start)
                if growth and (trusting or old.sure):
                    seal.field.write(result, old.field.read(data) + growth)
        return tuple(kept)

    def _mend_checksums(self, data: bytes, change: Change, result: bytearray, trusting: bool) -> tuple[Seal, ...]:
        """Write the new checksums into `result`, and give the seals that are left."""
        kept = []
        for old in self.checksums:
            if (trusting or old.sure) and (seal := old.after(change)):
                kept.append(seal)
                if len(result) == len(data):
                    seal = self._following_length(seal, data, result)
                assert seal.checksum
                seal.field.write(result, seal.checksum(bytes(result[seal.start : seal.end])))
        return tuple(kept)

    def _following_length(self, seal: Seal, data: bytes, result: bytearray) -> Seal:
        """When a length is set to another value, the program checks other bytes, and may look elsewhere for the sum."""
        for length in self.lengths:
            if length.end == seal.end and (growth := length.field.read(result) - length.field.read(data)):
                moved = seal.grown(growth)
                if length.field.end <= moved.end and max(moved.end, moved.field.end) <= len(result):
                    return moved
        return seal
