"""Work out the layout of an input in an unknown binary format."""

from collections.abc import Iterable
from functools import lru_cache

from workbench.mutate.checksums import record_checksums, whole_checksum, wide_checksums
from workbench.mutate.layout import Layout, Seal
from workbench.mutate.lengths import (
    HEADER_BYTES,
    MOST_SEALS,
    lengths_to_end,
    record_chain,
    string_lengths,
    tagged_lengths,
)
from workbench.mutate.likeness import is_text


@lru_cache(16)
def discover(data: bytes) -> Layout:
    """The length fields and checksums that the input seems to have. Text has none."""
    if is_text(data) and b"\0" not in data:
        return Layout()
    checksums, proven = wide_checksums(data)
    chain = record_chain(data)
    framing = [*proven, *tagged_lengths(data), *chain]
    header = min([HEADER_BYTES, *(seal.field.at for seal in framing)])
    lengths = _without_overlaps([*framing, *lengths_to_end(data, header), *string_lengths(data)])[:MOST_SEALS]
    checksums = checksums or record_checksums(data, chain) or whole_checksum(data, lengths)
    inner_first = sorted(checksums[:MOST_SEALS], key=lambda seal: seal.end - seal.start)
    return Layout(tuple(lengths), tuple(inner_first))


def _without_overlaps(surest_first: Iterable[Seal]) -> list[Seal]:
    """In the order of the input. Of two whose fields share a byte, the surer stays."""
    taken: set[int] = set()
    kept = []
    for seal in surest_first:
        offsets = range(seal.field.at, seal.field.end)
        if taken.isdisjoint(offsets):
            taken.update(offsets)
            kept.append(seal)
    return sorted(kept, key=lambda seal: seal.field)
