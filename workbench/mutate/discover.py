"""Find the length fields and checksums in an input of an unknown binary format."""

import re
import zlib
from binascii import crc_hqx
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from itertools import islice, product
from operator import xor

from workbench.mutate.layout import Field, Layout, Order, Seal
from workbench.mutate.likeness import is_text

ORDERS: tuple[Order, ...] = ("little", "big")
SEARCHED_BYTES = 4096  # for fields; what they describe may reach further
HASHED_BYTES = 32 << 20  # in all, which takes some tens of milliseconds
HEADER_BYTES = 64
MOST_SEALS = 64  # each costs time in every mutation
TAG = re.compile(rb"[A-Za-z][A-Za-z0-9]{2}[A-Za-z0-9 ]")
PRINTABLE = re.compile(rb"[ -~]{4,}")
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
ARC_TABLE = [reduce(lambda crc, _: crc >> 1 ^ 0xA001 * (crc & 1), range(8), byte) for byte in range(256)]


def _crc16_arc(crc: int, data: bytes) -> int:
    for byte in data:
        crc = crc >> 8 ^ ARC_TABLE[(crc ^ byte) & 0xFF]
    return crc


def _crc16_kermit(data: bytes) -> int:
    return int.from_bytes(crc_hqx(data.translate(REVERSED_BITS), 0).to_bytes(2).translate(REVERSED_BITS), "little")


Checksum = Callable[[bytes], int]
WIDE: tuple[Checksum, ...] = (zlib.crc32, zlib.adler32, lambda data: zlib.crc32(data) ^ 0xFFFFFFFF)
NARROW: tuple[tuple[int, Checksum], ...] = (
    (4, sum),
    (2, sum),
    (2, lambda data: crc_hqx(data, 0)),
    (2, lambda data: crc_hqx(data, 0xFFFF)),
    (2, _crc16_kermit),
    (2, partial(_crc16_arc, 0)),
    (2, partial(_crc16_arc, 0xFFFF)),
    (1, sum),
    (1, lambda data: -sum(data)),
    (1, lambda data: reduce(xor, data, 0)),
)


@lru_cache(16)
def discover(data: bytes) -> Layout:
    if is_text(data) and b"\0" not in data:
        return Layout()
    checksums, proven = _wide_checksums(data)
    chain = _record_chain(data)
    lengths: dict[int, Seal] = {}
    framed = (*proven, *_tagged_lengths(data), *chain)
    header = min((seal.field.at for seal in framed), default=HEADER_BYTES)
    for seal in (*framed, *_lengths_to_end(data, min(header, HEADER_BYTES)), *_string_lengths(data)):
        if not any(at in lengths for at in range(seal.field.at, seal.field.end)):
            lengths |= dict.fromkeys(range(seal.field.at, seal.field.end), seal)
    found = sorted(set(lengths.values()), key=lambda seal: seal.field)[:MOST_SEALS]
    checksums = checksums or _record_checksums(data, chain) or _whole_checksum(data, found)
    return Layout(tuple(found), tuple(sorted(checksums[:MOST_SEALS], key=lambda seal: seal.end - seal.start)))


def _fields(data: bytes, limit: int) -> Iterator[tuple[Field, int]]:
    """The fields whose value could be a length, widest first."""
    for width, order in (*product((4, 2), ORDERS), (1, ORDERS[0])):
        for at in range(min(len(data) - width + 1, limit, SEARCHED_BYTES if width > 1 else HEADER_BYTES)):
            if 0 < (value := int.from_bytes(data[at : at + width], order)) <= len(data):
                yield Field(at, width, order), value


def _likely_ranges(data: bytes) -> Iterator[tuple[int, int, Field | None]]:
    """What a checksum might cover, and the length field that says so."""
    size = len(data)
    for start, trailer in product(range(min(size, HEADER_BYTES)), (0, 4)):
        yield start, size - trailer, None
    for field, value in _fields(data, SEARCHED_BYTES):
        for gap in (0, 4, 1, 2, 8):
            for start in {field.end + gap, field.end, field.at, field.at - 1, field.at - 4, 0}:
                yield start, field.end + gap + value, field
    for start, end in product((0, 2, 4, 8), range(min(size, 4 * HEADER_BYTES))):
        yield start, end, None
    for tag in islice(TAG.finditer(data), MOST_SEALS):
        yield tag.start(), tag.end(), None  # a chunk with no body


def _wide_checksums(data: bytes) -> tuple[list[Seal], list[Seal]]:
    """32 bits do not match by chance, so they may be anywhere near, and they prove the length that led to them."""
    checksums: dict[int, Seal] = {}
    lengths: dict[int, Seal] = {}
    words = {data[at : at + 4] for at in range(min(len(data), 16 * SEARCHED_BYTES))} | {data[-4:]}
    hashed = 0
    for start, end, length in _likely_ranges(data):
        if start < 0 or end > len(data) or end - start < 4 or hashed > HASHED_BYTES:
            continue
        hashed += len(WIDE) * (end - start)
        for checksum in WIDE:
            reach = 4 if checksum is zlib.adler32 else HEADER_BYTES  # Adler-32 of a few bytes looks like any small pair
            value = checksum(data[start:end])
            for order in ORDERS:
                word = value.to_bytes(4, order)
                if word in words and (at := _stored_at(data, word, start, end, reach)) is not None:
                    checksums.setdefault(at, Seal(Field(at, 4, order), start, end, checksum, sure=True))
                    if length:
                        lengths.setdefault(at, Seal(length, length.end, end, sure=True))
    return list(checksums.values()), list(lengths.values())


def _stored_at(data: bytes, word: bytes, start: int, end: int, reach: int) -> int | None:
    if len(set(word)) < 3:  # what runs of 00 or FF sum to
        return None
    at = end if data.startswith(word, end) else data.rfind(word, max(start - reach, 0), start)
    return at if at >= 0 else None


def _tagged_lengths(data: bytes) -> Iterator[Seal]:
    """Chunks with a four-letter name next to their length, as in RIFF, IFF, PNG and MP4."""
    for word in islice(re.finditer(rb"(?=%s)" % TAG.pattern, data), SEARCHED_BYTES):
        tag = word.start()
        for at, width, order in (*product((tag + 4, tag - 4), (4,), ORDERS), (tag + 4, 8, ORDERS[1])):
            field = Field(at, width, order)
            if at >= 0 and (value := field.read(data)):
                # Where the body ends, and where the next tag is then.
                ends = [(field.end + value, value % 2), (field.end + value, 0)]
                for end, skip in ends if at > tag else [(at + value, 4), (tag + 4 + value, 8)]:
                    if end == len(data) or TAG.match(data, min(end + skip, len(data))):
                        yield Seal(field, field.end, end)


def _record_chain(data: bytes) -> list[Seal]:
    """Records that each give their length, a fixed number of bytes apart, and end where the input does."""
    best: list[Seal] = []
    for first, _ in _fields(data, HEADER_BYTES):
        narrow = first.width == 1  # any byte could be a length, so more has to agree
        for between in range(4 if narrow else 13):
            chain: list[Seal] = []
            field = first
            while field.end <= len(data) and len(chain) <= MOST_SEALS:
                value = field.read(data)
                if narrow and value > HEADER_BYTES:
                    break
                chain.append(Seal(field, field.end, field.end + value))
                field = field._replace(at=field.end + value + between)
            filled = sum(seal.end > seal.start for seal in chain)
            fits = chain and 0 <= len(data) - chain[-1].end <= min(between, 4)
            if fits and filled >= max(2 + narrow, len(chain) - 1) and (not best or best[0].field.width == first.width):
                best = max(best, chain, key=len)
    return best


def _lengths_to_end(data: bytes, header: int) -> Iterator[Seal]:
    for field, value in _fields(data, header):
        slack = (0, 1, 2, 4) if field.width > 1 else (0,)  # for a checksum
        if value >= 4 and len(data) - field.end - value in slack:
            yield Seal(field, field.end, field.end + value)
        elif field.width > 1 and value in (len(data), len(data) - field.at):
            yield Seal(field, field.end, len(data))


def _string_lengths(data: bytes) -> Iterator[Seal]:
    for text in islice(PRINTABLE.finditer(data), SEARCHED_BYTES):
        for start in (text.start(), text.start() + 1):  # the length's last byte may be printable itself
            for width, order in product((4, 2, 1), ORDERS):
                field = Field(start - width, width, order)
                if field.at >= 0 and field.read(data) == text.end() - start:
                    yield Seal(field, start, text.end())


def _narrow_matches(data: bytes, start: int, end: int, at: Callable[[int], int]) -> Iterator[Seal]:
    """`at` gives the field's offset for its width."""
    if 0 <= start < end <= min(len(data), start + 4 * SEARCHED_BYTES):
        for width, checksum in NARROW:
            value = checksum(data[start:end])
            for field in (Field(at(width), width, order) for order in ORDERS[:width]):
                if field.at >= 0 and data[field.at : field.end] == field.encode(value) != bytes(width):
                    yield Seal(field, start, end, checksum)


def _record_checksums(data: bytes, chain: list[Seal]) -> list[Seal]:
    """A narrow checksum is believed when the same recipe fits every record."""
    for gap, lead in product((0, 1, 2), (0, -1, -2, -3, -4, -5, -6, 1, 2)):
        found: list[Seal] = []
        for record in chain:
            end = record.end + gap
            matches = list(_narrow_matches(data, record.start + lead, end, partial(_same, end)))
            if not matches and record.end > record.start:
                break
            found += matches
        else:
            recipes = Counter((seal.checksum, seal.field[1:]) for seal in found)
            for recipe, count in recipes.most_common(1):
                if count >= max(2, len(chain) - 1):
                    sure = count * recipe[1][0] >= 4
                    return [seal._replace(sure=sure) for seal in found if (seal.checksum, seal.field[1:]) == recipe]
    return []


def _whole_checksum(data: bytes, lengths: list[Seal]) -> list[Seal]:
    """One narrow checksum, at the end of the input or just before all that it covers."""
    size = len(data)
    usual = {0, 4, *(seal.start for seal in lengths[:1])}
    found = []
    for start in sorted({*range(13), *usual}):
        matches = [seal for width in (4, 2, 1) for seal in _narrow_matches(data, start, size - width, size.__sub__)]
        matches = [seal for seal in matches if seal.field.at == seal.end]
        matches += [seal for seal in _narrow_matches(data, start, size, start.__sub__) if seal.field.width > 1]
        found += [seal for seal in matches if seal.field.width > 1 or start in usual]
    return sorted(found, key=lambda seal: -seal.field.width)[:1]


def _same(offset: int, _width: int) -> int:
    return offset
