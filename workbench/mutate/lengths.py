"""Find the length fields in an input of an unknown binary format."""

import re
from collections.abc import Iterator
from itertools import islice, product

from workbench.mutate.layout import ORDERS, Field, Seal

SEARCHED_BYTES = 4096  # for fields; what they describe may reach further
HEADER_BYTES = 64
MOST_SEALS = 64  # each costs time in every mutation
TRAILER_BYTES = 4  # that may follow the last record, for a checksum
TAG = re.compile(rb"[A-Za-z][A-Za-z0-9]{2}[A-Za-z0-9 ]")
TAG_BYTES = 4

_TAG_START = re.compile(rb"(?=%s)" % TAG.pattern)
_PRINTABLE = re.compile(rb"[ -~]{4,}")
_SHAPES = (*product((4, 2), ORDERS), (1, ORDERS[0]))  # widest first


def possible_lengths(data: bytes, limit: int) -> Iterator[tuple[Field, int]]:
    """The fields before `limit` whose value could be a length, widest first, each with that value."""
    for width, order in _SHAPES:
        searched = SEARCHED_BYTES if width > 1 else HEADER_BYTES
        for at in range(min(len(data) - width + 1, limit, searched)):
            value = int.from_bytes(data[at : at + width], order)
            if 0 < value <= len(data):
                yield Field(at, width, order), value


def tagged_lengths(data: bytes) -> Iterator[Seal]:
    """Chunks with a four-letter name next to their length, as in RIFF, IFF, PNG and MP4."""
    for tag in islice(_TAG_START.finditer(data), SEARCHED_BYTES):
        for field in _fields_beside(tag.start()):
            yield from _chunks(data, tag.start(), field)


def _fields_beside(tag: int) -> Iterator[Field]:
    after = tag + TAG_BYTES
    for at, order in product((after, tag - 4), ORDERS):
        if at >= 0:
            yield Field(at, 4, order)
    yield Field(after, 8, "big")


def _chunks(data: bytes, tag: int, field: Field) -> Iterator[Seal]:
    """The readings of a field by which its chunk ends at the next tag, or with the input."""
    value = field.read(data)
    if not value:
        return
    # Where the body ends, and how far the next tag is from there.
    if field.at > tag:
        readings = [(field.end + value, value % 2), (field.end + value, 0)]  # with and without padding
    else:
        readings = [(field.at + value, 4), (tag + TAG_BYTES + value, 8)]  # with the header, or before a checksum
    for end, gap in readings:
        if end == len(data) or TAG.match(data, min(end + gap, len(data))):
            yield Seal(field, field.end, end)


def record_chain(data: bytes) -> list[Seal]:
    """Records that each give their length, a fixed number of bytes apart, and end where the input does.

    Of several readings, the one with the widest field wins, and then the one with the most records.
    """
    return max(_record_chains(data), key=lambda chain: (chain[0].field.width, len(chain)), default=[])


def _record_chains(data: bytes) -> Iterator[list[Seal]]:
    for first, _ in possible_lengths(data, HEADER_BYTES):
        # Any byte could be a length, so more has to agree.
        most_between, fewest_records = (3, 3) if first.width == 1 else (12, 2)
        for between in range(most_between + 1):
            chain = _followed(data, first, between)
            filled = sum(seal.end > seal.start for seal in chain)
            if filled < max(fewest_records, len(chain) - 1):
                continue
            if 0 <= len(data) - chain[-1].end <= min(between, TRAILER_BYTES):
                yield chain


def _followed(data: bytes, field: Field, between: int) -> list[Seal]:
    """The records from a field on, if each next field comes `between` bytes after a record's end."""
    chain: list[Seal] = []
    while field.end <= len(data) and len(chain) <= MOST_SEALS:
        value = field.read(data)
        if field.width == 1 and value > HEADER_BYTES:
            break
        chain.append(Seal(field, field.end, field.end + value))
        field = field._replace(at=field.end + value + between)
    return chain


def lengths_to_end(data: bytes, header: int) -> Iterator[Seal]:
    """Fields of the header that count the rest of the input, or all of it."""
    for field, value in possible_lengths(data, header):
        is_wide = field.width > 1
        trailers = (0, 1, 2, TRAILER_BYTES) if is_wide else (0,)
        if value >= 4 and len(data) - field.end - value in trailers:
            yield Seal(field, field.end, field.end + value)
        elif is_wide and value in (len(data), len(data) - field.at):
            yield Seal(field, field.end, len(data))


def string_lengths(data: bytes) -> Iterator[Seal]:
    """Fields that count the printable text right after them."""
    for text in islice(_PRINTABLE.finditer(data), SEARCHED_BYTES):
        starts = (text.start(), text.start() + 1)  # the length's last byte may be printable itself
        for start, (width, order) in product(starts, _SHAPES):
            field = Field(start - width, width, order)
            if field.at >= 0 and field.read(data) == text.end() - start:
                yield Seal(field, start, text.end())
