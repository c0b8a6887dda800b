"""The usual ways round an incomplete fix: the same input but larger, spelled otherwise, or going on a little.

Each changes several places at once. One of its parts alone gets nowhere, so no single mutation leads to it.
`Mutator.ways_round` turns any choice of them into inputs.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product

from workbench.mutate import text
from workbench.mutate.change import Change, interleave
from workbench.mutate.likeness import is_text

Way = Callable[[bytes], Iterable[Change]]

USUAL_ROOM = (64, 256, 1024, 4096)  # sizes of buffers, for when the program's own are not known
GROWN_WORDS = 4  # the longest; short words are more often keywords than data
RESPELLED_ESCAPES = 16  # the first; one decoder reads them all
RESPELLED_NESTS = 2
OTHER_OPENINGS = 4
MARKS, MARK_CONTEXT = 40, 1
SERIES_FACTORS = (3, 6)  # the sweep already doubles a series

_WORD = re.compile(rb"[\w.-]+")
_MARK = re.compile(rb"""["'`<>;|&\\]""")
_ESCAPED_BYTE = re.compile(rb"(%|\\x|\\u00)([0-9a-fA-F]{2})")
_CLIMBING = re.compile(rb"\.\./((?:[\w.-]{1,60}/){0,20})")  # with its folders
_DEEP_NEST = re.compile(rb"([(\[{][^()\[\]{}]{0,12}?)\1{200,}")
_OPENING = re.compile(rb"""[(\[{](?: ?["']?\w{1,8}["']? ?[:=])?""")
_OTHER_WAYS_UP = (b"./../", b"a/../../", b"/../", b"....//", b"..\\", b"%2e%2e/", b"..%2f")
_NEXT_TOKENS = (b"a", b" ", b"0", b'"', b"\\", b",", b":", b"=", b'"a"', b"(a)", b"[a]", b"<a>")
_FIRST_TOKENS = (*_NEXT_TOKENS, b"'", b"(", b"[", b"<", b"#")


def longer_series(data: bytes) -> Iterator[Change]:
    """Much more of whatever the input already has many of: another path may need more to run out of room."""
    return interleave(text.series(data, lambda count: [factor * count for factor in SERIES_FACTORS]))


def longer_words(data: bytes, room: Iterable[int] = USUAL_ROOM) -> Iterator[Change]:
    """For each size of buffer in `room`: a word just too long for it, and words that fit it singly but not together."""
    words = sorted(dict.fromkeys(_WORD.findall(data)), key=len, reverse=True)[:GROWN_WORDS]
    for size, (rank, word) in product(room, enumerate(words)):
        yield _grown(data, [word], size + 1)
        yield _grown(data, words[: rank + 1], size - 1)


def _grown(data: bytes, words: list[bytes], size: int) -> Change:
    """A word grows wherever it stands, so that a name's uses still match its definition."""
    longer = {word: word.ljust(size, word[-1:]) for word in words}
    return Change("lengthen words", 0, len(data), _WORD.sub(lambda found: longer.get(found[0], found[0]), data))


def other_escapes(data: bytes) -> Iterator[Change]:
    """The same text to a decoder and another to a list of forbidden ones: an escape's case or its extent changes."""
    yield Change("respell escape", 0, len(data), _ESCAPED_BYTE.sub(_in_other_case, data))
    for escape in islice(_ESCAPED_BYTE.finditer(data), RESPELLED_ESCAPES):
        start, end = escape.span()
        yield Change("respell escape", start, end, _in_other_case(escape))
        yield Change("respell escape", start, end, bytes.fromhex(escape[2].decode()))
        if following := data[end : end + 1]:
            yield Change("respell escape", end, end + 1, escape[1] + following.hex().encode())


def _in_other_case(escape: re.Match[bytes]) -> bytes:
    return escape[1] + escape[2].swapcase()


def other_paths(data: bytes) -> Iterator[Change]:
    """A path climbs out by another spelling: everywhere, and also at its old length, as an archive needs."""
    if not _CLIMBING.search(data):
        return
    for up in _OTHER_WAYS_UP:
        replacement = up.replace(b"\\", b"\\\\") + rb"\1"
        for dropped in (0, len(up) - len(b"../")):
            pattern = _CLIMBING.pattern + rb"[\w.-]{%d}" % dropped
            yield Change("respell path", 0, len(data), re.sub(pattern, replacement, data))


def other_marks(data: bytes) -> Iterator[Change]:
    """One more or one fewer of a mark: a filter may take out only the first, or pairs."""
    for mark in islice(_MARK.finditer(data), MARKS):
        start, end = mark.span()
        yield Change("recount marks", 0, len(data), data.replace(mark[0], mark[0] * 2))
        around = data[max(start - MARK_CONTEXT, 0) : start], data[end : end + MARK_CONTEXT]
        for count in (0, 2, 3):  # wherever this text stands, so that a name's uses still match its definition
            everywhere = data.replace(mark[0].join(around), (mark[0] * count).join(around))
            yield Change("recount marks", 0, len(data), everywhere)


def other_nests(data: bytes) -> Iterator[Change]:
    """A deep nest is spelled otherwise: spaced, with siblings, by the input's other brackets, or by both in turn."""
    for nest in islice(_DEEP_NEST.finditer(data), RESPELLED_NESTS):
        opener = nest[1]
        depth = len(nest[0]) // len(opener)
        outside = data[: nest.start()] + data[nest.end() :]
        others = list(dict.fromkeys(_OPENING.findall(outside)))[:OTHER_OPENINGS]
        in_turn = [opener + other for other in others]
        for unit in (opener + b" ", opener + b"0,", *others, *in_turn):
            yield Change("nest otherwise", nest.start(), len(data), unit * depth)


def continuations(data: bytes) -> Iterator[Change]:
    """A text that ends too early gets a token in front or two behind, and so does in another part of the parser.

    It suits a minimised input, where little else is left to change.
    """
    if not is_text(data):
        return
    for token in _FIRST_TOKENS:
        yield Change("lead in", 0, 0, token)
    end = len(data.rstrip(b"\r\n"))
    pairs = map(b"".join, product(_NEXT_TOKENS, repeat=2))
    for tail in (*_NEXT_TOKENS, *pairs):
        yield Change("continue", end, end, tail)
