"""The tokens, groups and lines of text in any syntax, and the nearest texts."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import neg
from typing import NamedTuple

from workbench.mutate.change import Change, Span, counts_near, interleave, nearest_first, rearranged, resized, staggered

ESCAPE = rb"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[0-7]{1,3}|.)|&#?\w{1,32};|%[0-9a-fA-F]{2}"
TOKEN = re.compile(ESCAPE + rb"|[\w\x80-\xff]+|[ \t]+|\r\n|.", re.DOTALL)
NAME = re.compile(rb"(?<![\w\\])[A-Za-z_]\w*")
NUMBER = re.compile(rb"0[xX][0-9a-fA-F]{1,32}|-?\d{1,32}")
DIGITS = re.compile(rb"(\d{1,18})")
HEX_ESCAPE = re.compile(rb"(?:\\u|\\x|&#x|%)([0-9a-fA-F]{4}|[0-9a-fA-F]{2})")
LINE = re.compile(rb"[^\n]*\n|[^\n]+")
LINE_TEXT = re.compile(rb"[^\r\n]+")
ITEM = re.compile(
    rb"(?<![^,;&\n()\[\]{}<>])[^,;&\n()\[\]{}<>]{1,200}+[,;&]|[,;&][^,;&\n()\[\]{}<>]{1,200}(?=[\n)\]}]|$)"
)
NESTING = re.compile(  # no part can start inside an unclosed one of its kind, which would take quadratic time
    rb"""(?P<whole>(?<!\\)"(?>(?:[^"\\\n]|\\.)*)"|(?<![\w\\])'(?>(?:[^'\\\n]|\\.)*)'"""
    rb"""|/\*(?:(?!/\*).)*?\*/|<!--(?:(?!<!--).)*?-->|<[?!\w][^<>\[]*?[?/]>|<![^<>\[]++>)"""
    rb"""|(?P<open>[(\[{]|<(?P<tag>[A-Za-z][\w:.-]*+)[^<>]*+>)|(?P<close>[)\]}]|</(?P<end>[\w:.-]++)\s*>)""",
    re.DOTALL,
)
OPENERS = {b")": b"(", b"]": b"[", b"}": b"{"}
NUMBERS = (0, 1, -1, 2, *(2**bits + step for bits in (8, 31, 16, 32, 7, 15, 63, 64, 5, 6, 10) for step in (-1, 0)))
NUMBERS += (-(2**31), -(2**63))
CODE_POINTS = (0x41, 0, 0x7F, 0x80, 0xFF, 0x7FF, 0x800, 0xD7FF, 0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xE000, 0xFFFF)
LONG_TOKENS = 24  # only the longest are resized
UNCLOSED_GROUPS = 8  # that a closing bracket may look past for its partner
NEST_DEPTHS = (2, 3, 16, 256)
OTHER_NAMES = 32  # that are tried in a name's place
RENAMED_NAMES = 256  # the longest
SHORTEST_SERIES = 4


def spans(pattern: re.Pattern[bytes], data: bytes) -> list[Span]:
    return [match.span() for match in pattern.finditer(data)]


class _Opening(NamedTuple):
    name: bytes  # a bracket, or a tag's name
    start: int
    end: int


def groups(data: bytes, start: int = 0, end: int = sys.maxsize) -> Iterator[tuple[Span, Span]]:
    """Each bracketed, tagged or quoted part as it closes: the whole of it, and its inside."""
    opened: list[_Opening] = []
    for match in NESTING.finditer(data, start, end):
        left, right = match.span()
        if match["whole"]:
            edge = 2 if data.startswith(b"/*", left) else 1
            yield (left, right), (left + edge, right - edge)
        elif match["open"]:
            opened.append(_Opening(match["tag"] or match["open"], left, right))
        elif opening := _closed(opened, match["end"] or OPENERS[match["close"]]):
            yield (opening.start, right), (opening.end, left)


def _closed(opened: list[_Opening], name: bytes) -> _Opening | None:
    """Take the innermost opening of that name off the stack, with a few above it that never close."""
    for depth, opening in enumerate(reversed(opened[-UNCLOSED_GROUPS:]), 1):
        if opening.name == name:
            del opened[-depth:]
            return opening
    return None


def sweeps(data: bytes, focus: Sequence[int]) -> list[Iterator[Change]]:
    """The sources of a sweep."""

    def nearest(pattern: re.Pattern[bytes]) -> list[Span]:
        return nearest_first(spans(pattern, data), focus)

    tokens = nearest(TOKEN)
    visible = [(start, end) for start, end in tokens if not data[start:end].isspace()]
    insides = dict(groups(data))
    wholes = nearest_first(insides, focus)
    nestings = staggered(_nested(data, span, insides[span]) for span in wholes)
    return [
        _resized_stretches(data, {*tokens, *insides.values(), *spans(LINE_TEXT, data)}),
        rearranged("token", data, visible),
        interleave([rearranged("line", data, nearest(LINE)), rearranged("item", data, nearest(ITEM))]),
        interleave([rearranged("group", data, wholes), nestings]),
        staggered(_numbers(data, span) for span in nearest(NUMBER)),
        staggered(map(_code_points, HEX_ESCAPE.finditer(data))),
        _renamings(data, nearest(NAME)),
        interleave(series(data, counts_near)),
    ]


def _resized_stretches(data: bytes, stretches: set[Span]) -> Iterator[Change]:
    """Resize the longest of those that hold no group."""
    longest = sorted(stretches, key=lambda span: (span[0] - span[1], span))
    flat = ((start, end) for start, end in longest if start < end and not NESTING.search(data, start, end))
    return staggered(resized("token", data, span) for span in islice(flat, LONG_TOKENS))


def _nested(data: bytes, whole: Span, inside: Span) -> Iterator[Change]:
    opener = data[whole[0] : inside[0]]
    body = data[inside[0] : inside[1]]
    closer = data[inside[1] : whole[1]]
    yield Change("empty group", *inside)
    yield Change("unwrap group", *whole, body)
    if opener != closer:
        for depth in NEST_DEPTHS:
            yield Change("nest group", *whole, opener * depth + body + closer * depth)


def _numbers(data: bytes, span: Span) -> Iterator[Change]:
    spelled = data[span[0] : span[1]]
    base, form = (16, b"%#x") if b"x" in spelled.lower() else (10, b"%d")
    value = int(spelled, base)
    near = counts_near(abs(value))
    if value < 0:
        near = map(neg, near)
    for other in interleave([near, (*NUMBERS, -value)]):
        yield Change("set number", *span, form % other)


def _code_points(escape: re.Match[bytes]) -> Iterator[Change]:
    digits = len(escape[1])
    value = int(escape[1], 16)
    for other in (value - 1, value + 1, *CODE_POINTS):
        yield Change("set escape", *escape.span(1), b"%0*x" % (digits, other % 16**digits))


def _renamings(data: bytes, places: list[Span]) -> Iterator[Change]:
    """Change a name in one of its places, or its length in all of them."""
    names = list(dict.fromkeys(data[start:end] for start, end in places))

    def replacements(span: Span) -> Iterator[Change]:
        yield Change("respell name", span[1] - 1, span[1], b"y" if data[span[1] - 1] == ord("x") else b"x")
        yield from (Change("replace name", *span, other) for other in names[:OTHER_NAMES])

    def everywhere(name: bytes) -> Iterator[Change]:
        pattern = re.compile(rb"(?<![\w\\])%s(?!\w)" % name)
        for size in filter(None, counts_near(len(name))):
            yield Change("rename everywhere", 0, len(data), pattern.sub(name[:size].ljust(size, name[-1:]), data))

    repeated = (name for name in sorted(names, key=len, reverse=True)[:RENAMED_NAMES] if data.count(name) > 1)
    return interleave([staggered(map(replacements, places)), staggered(map(everywhere, repeated))])


def series(data: bytes, counts: Callable[[int], Iterable[int]]) -> Iterator[Iterator[Change]]:
    """Lines or items that differ only in their numbers. A longer series counts on."""
    for pattern in (LINE, ITEM):
        for _, alike in groupby(pattern.finditer(data), lambda match: re.sub(rb"\d+", b"0", match[0])):
            if len(members := list(alike)) >= SHORTEST_SERIES:
                yield _resized_series(data, members, counts(len(members)))


def _resized_series(data: bytes, members: list[re.Match[bytes]], counts: Iterable[int]) -> Iterator[Change]:
    end = members[-1].end()
    before = DIGITS.split(members[-2][0])
    last = DIGITS.split(members[-1][0])
    for count in counts:
        if count < len(members):
            yield Change("shorten series", members[count].start(), end)
            yield Change("shorten series", members[0].start(), members[-count - 1].end())
        elif len(before) == len(last):
            more = [_counted_on(before, last, step) for step in range(1, count - len(members) + 1)]
            renamed = dict(zip(NAME.findall(members[-1][0]), NAME.findall(more[-1]), strict=False))
            yield Change("extend series", end, len(data), b"".join(more) + _with_names(data[end:], renamed))


def _counted_on(before: list[bytes], last: list[bytes], step: int) -> bytes:
    """The member so many steps after the last. Both are split so that their numbers have the odd indices."""
    pieces = last.copy()
    for index in range(1, len(last), 2):
        if before[index] != last[index]:
            stride = int(last[index]) - int(before[index])
            pieces[index] = b"%d" % (int(last[index]) + step * stride)
    return b"".join(pieces)


def _with_names(data: bytes, renamed: dict[bytes, bytes]) -> bytes:
    """What referred to the last of a series goes on doing so."""
    return NAME.sub(lambda name: renamed.get(name[0], name[0]), data)
