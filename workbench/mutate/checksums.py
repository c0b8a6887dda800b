"""Find the checksums in an input of an unknown binary format."""

import zlib
from binascii import crc_hqx
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import islice, product
from operator import xor

from workbench.mutate.layout import ORDERS, Field, Order, Seal
from workbench.mutate.lengths import HEADER_BYTES, MOST_SEALS, SEARCHED_BYTES, TAG, possible_lengths

HASHED_BYTES = 32 << 20  # in all, which takes some tens of milliseconds
NARROW_BYTES = 4 * SEARCHED_BYTES  # the most that a narrow checksum is tried on: some are computed in Python
SURE_BYTES = 4  # so many do not match by chance

Checksum = Callable[[bytes], int]

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_ARC_TABLE = [reduce(lambda crc, _: crc >> 1 ^ 0xA001 * (crc & 1), range(8), byte) for byte in range(256)]


def _crc16_arc(crc: int, data: bytes) -> int:
    for byte in data:
        crc = crc >> 8 ^ _ARC_TABLE[(crc ^ byte) & 0xFF]
    return crc


def _crc16_kermit(data: bytes) -> int:
    reflected = crc_hqx(data.translate(_REVERSED_BITS), 0)
    return int.from_bytes(reflected.to_bytes(2).translate(_REVERSED_BITS), "little")


# Each with how far before its bytes it may be stored. The Adler-32 of a few bytes looks like any small pair.
_WIDE: dict[Checksum, int] = {
    zlib.crc32: HEADER_BYTES,
    zlib.adler32: 4,
    (lambda data: zlib.crc32(data) ^ 0xFFFFFFFF): HEADER_BYTES,
}
# By their width.
_NARROW: dict[int, tuple[Checksum, ...]] = {
    4: (sum,),
    2: (
        sum,
        lambda data: crc_hqx(data, 0),
        lambda data: crc_hqx(data, 0xFFFF),
        _crc16_kermit,
        partial(_crc16_arc, 0),
        partial(_crc16_arc, 0xFFFF),
    ),
    1: (sum, lambda data: -sum(data), lambda data: reduce(xor, data, 0)),
}


def wide_checksums(data: bytes) -> tuple[list[Seal], list[Seal]]:
    """The checksums of 32 bits, and the lengths that they prove.

    Such a checksum does not match by chance, so it may be anywhere near, and it proves the length that led to it.
    """
    checksums: dict[int, Seal] = {}
    lengths: dict[int, Seal] = {}
    hashed = 0
    for start, end, length in _likely_ranges(data):
        if not 0 <= start <= end - 4 <= len(data) - 4:
            continue
        for seal in _wide_matches(data, start, end):
            checksums.setdefault(seal.field.at, seal)
            if length:
                lengths.setdefault(seal.field.at, Seal(length, length.end, end, sure=True))
        hashed += len(_WIDE) * (end - start)
        if hashed > HASHED_BYTES:
            break
    return list(checksums.values()), list(lengths.values())


def _likely_ranges(data: bytes) -> Iterator[tuple[int, int, Field | None]]:
    """What a checksum might cover, and the length field that says so."""
    size = len(data)
    for start, trailer in product(range(min(size, HEADER_BYTES)), (0, 4)):
        yield start, size - trailer, None
    for (field, value), gap in product(possible_lengths(data, SEARCHED_BYTES), (0, 4, 1, 2, 8)):
        for start in {field.end + gap, field.end, field.at, field.at - 1, field.at - 4, 0}:
            yield start, field.end + gap + value, field
    for start, end in product((0, 2, 4, 8), range(min(size, 4 * HEADER_BYTES))):
        yield start, end, None
    for tag in islice(TAG.finditer(data), MOST_SEALS):
        yield tag.start(), tag.end(), None  # a chunk with no body


def _wide_matches(data: bytes, start: int, end: int) -> Iterator[Seal]:
    """The checksums of a range that are stored right after it, or a little before."""
    for checksum, reach in _WIDE.items():
        value = checksum(data[start:end])
        for order in ORDERS:
            word = value.to_bytes(4, order)
            at = end if data.startswith(word, end) else data.rfind(word, max(start - reach, 0), start)
            if at >= 0 and len(set(word)) >= 3:  # fewer different bytes are what runs of 00 or FF sum to
                yield Seal(Field(at, 4, order), start, end, checksum, sure=True)


def _narrow_matches(data: bytes, start: int, end: int, at: int, width: int) -> Iterator[Seal]:
    """The checksums of a range that equal the field at `at`. A field of zeros shows nothing."""
    stored = data[at : at + width]
    if at < 0 or not any(stored) or not 0 <= start < end <= min(len(data), start + NARROW_BYTES):
        return
    for checksum in _NARROW[width]:
        value = checksum(data[start:end])
        for order in ORDERS[:width]:
            field = Field(at, width, order)
            if field.encode(value) == stored:
                yield Seal(field, start, end, checksum)


def record_checksums(data: bytes, chain: list[Seal]) -> list[Seal]:
    """A narrow checksum is believed when the same recipe fits every record."""
    for gap, lead in product((0, 1, 2), (0, -1, -2, -3, -4, -5, -6, 1, 2)):
        found = _after_each_record(data, chain, lead, gap)
        for recipe, count in Counter(map(_recipe, found)).most_common(1):
            if count >= max(2, len(chain) - 1):
                alike = [seal for seal in found if _recipe(seal) == recipe]
                sure = count * alike[0].field.width >= SURE_BYTES
                return [seal._replace(sure=sure) for seal in alike]
    return []


def _after_each_record(data: bytes, chain: list[Seal], lead: int, gap: int) -> list[Seal]:
    """The checksums that follow the records, with each start moved by `lead` and each end by `gap`.

    There are none, unless every record that is not empty has one.
    """
    found: list[Seal] = []
    for record in chain:
        end = record.end + gap
        matches: list[Seal] = []
        for width in _NARROW:
            matches += _narrow_matches(data, record.start + lead, end, end, width)
        if not matches and record.end > record.start:
            return []
        found += matches
    return found


def _recipe(seal: Seal) -> tuple[Checksum | None, int, Order]:
    return seal.checksum, seal.field.width, seal.field.order


def whole_checksum(data: bytes, lengths: list[Seal]) -> list[Seal]:
    """The widest narrow checksum that is at the end of the input, or just before all that it covers.

    One byte matches too easily, so it counts only at the end, and from a usual start.
    """
    size = len(data)
    usual = {0, 4, *(seal.start for seal in lengths[:1])}
    for width, start in product(_NARROW, sorted({*range(13), *usual})):
        found: list[Seal] = []
        if width > 1 or start in usual:
            found += _narrow_matches(data, start, size - width, size - width, width)
        if width > 1:
            found += _narrow_matches(data, start, size, start - width, width)
        if found:
            return found[:1]
    return []
