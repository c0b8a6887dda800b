"""The tokens, groups and lines of text in any syntax, and the nearest texts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice

from workbench.mutate.change import Change, Span, counts_near, interleave, nearest_first, rearranged, resized, staggered

ESCAPE = rb"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[0-7]{1,3}|.)|&#?\w{1,32};|%[0-9a-fA-F]{2}"
TOKEN = re.compile(ESCAPE + rb"|[\w\x80-\xff]+|[ \t]+|\r\n|.", re.DOTALL)
NAME = re.compile(rb"(?<![\w\\])[A-Za-z_]\w*")
NUMBER = re.compile(rb"0[xX][0-9a-fA-F]{1,32}|-?\d{1,32}")
HEX_ESCAPE = re.compile(rb"(?:\\u|\\x|&#x|%)([0-9a-fA-F]{4}|[0-9a-fA-F]{2})")
LINE = re.compile(rb"[^\n]*\n|[^\n]+")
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


def spans(pattern: re.Pattern[bytes], data: bytes) -> list[Span]:
    return [match.span() for match in pattern.finditer(data)]


def groups(data: bytes, start: int = 0, end: int | None = None) -> Iterator[tuple[Span, Span]]:
    """Each bracketed, tagged or quoted part as it closes: the whole of it, and its inside."""
    opened: list[tuple[bytes, int, int]] = []
    for match in NESTING.finditer(data, start, len(data) if end is None else end):
        left, right = match.span()
        if match["whole"]:
            edge = 2 if data.startswith(b"/*", left) else 1
            yield (left, right), (left + edge, right - edge)
        elif match["open"]:
            opened.append((match["tag"] or match["open"], left, right))
        else:
            name = match["end"] or OPENERS[match["close"]]
            for depth in range(len(opened) - 1, max(len(opened) - 9, -1), -1):  # past a few that never close
                if opened[depth][0] == name:
                    yield (opened[depth][1], right), (opened[depth][2], left)
                    del opened[depth:]
                    break


def sweeps(data: bytes, focus: Sequence[int]) -> list[Iterator[Change]]:
    tokens = nearest_first(spans(TOKEN, data), focus)
    insides = dict(groups(data))
    wholes = nearest_first(insides, focus)
    stretches = {*tokens, *insides.values(), *spans(re.compile(rb"[^\r\n]+"), data)}
    longest = sorted(stretches, key=lambda span: (span[0] - span[1], span))
    flat = (span for span in longest if span[1] > span[0] and not NESTING.search(data, *span))
    return [
        staggered(resized("token", data, span) for span in islice(flat, LONG_TOKENS)),
        rearranged("token", data, [span for span in tokens if not data[span[0] : span[1]].isspace()]),
        interleave(
            [
                rearranged("line", data, nearest_first(spans(LINE, data), focus)),
                rearranged("item", data, nearest_first(spans(ITEM, data), focus)),
            ]
        ),
        interleave(
            [rearranged("group", data, wholes), staggered(_nested(data, span, insides[span]) for span in wholes)]
        ),
        staggered(_numbers(data, span) for span in nearest_first(spans(NUMBER, data), focus)),
        staggered(_code_points(data, match.span(1)) for match in HEX_ESCAPE.finditer(data)),
        _renamings(data, focus),
        interleave(series(data, counts_near)),
    ]


def _nested(data: bytes, whole: Span, inside: Span) -> Iterator[Change]:
    opener, body, closer = data[whole[0] : inside[0]], data[inside[0] : inside[1]], data[inside[1] : whole[1]]
    yield Change("empty group", *inside)
    yield Change("unwrap group", *whole, body)
    if opener != closer:
        for depth in (2, 3, 16, 256):
            yield Change("nest group", *whole, opener * depth + body + closer * depth)


def _numbers(data: bytes, span: Span) -> Iterator[Change]:
    text = data[span[0] : span[1]]
    is_hex = text[1:2] in (b"x", b"X")
    value = int(text, 16 if is_hex else 10)
    near = (other if value >= 0 else -other for other in counts_near(abs(value)))
    for other in interleave([near, (*NUMBERS, -value)]):
        yield Change("set number", *span, b"%#x" % other if is_hex else b"%d" % other)


def _code_points(data: bytes, span: Span) -> Iterator[Change]:
    digits, value = span[1] - span[0], int(data[span[0] : span[1]], 16)
    for other in (value - 1, value + 1, *CODE_POINTS):
        yield Change("set escape", *span, b"%0*x" % (digits, other % 16**digits))


def _renamings(data: bytes, focus: Sequence[int]) -> Iterator[Change]:
    places = nearest_first(spans(NAME, data), focus)
    names = list(dict.fromkeys(data[start:end] for start, end in places))

    def replacements(span: Span) -> Iterator[Change]:
        yield Change("respell name", span[1] - 1, span[1], b"y" if data[span[1] - 1] == ord("x") else b"x")
        yield from (Change("replace name", *span, other) for other in names[:32])

    def everywhere(name: bytes) -> Iterator[Change]:
        pattern = re.compile(rb"(?<![\w\\])%s(?!\w)" % name)
        for size in filter(None, counts_near(len(name))):
            yield Change("rename everywhere", 0, len(data), pattern.sub(name[:size].ljust(size, name[-1:]), data))

    repeated = (name for name in sorted(names, key=len, reverse=True)[:256] if data.count(name) > 1)
    return interleave([staggered(map(replacements, places)), staggered(map(everywhere, repeated))])


def series(data: bytes, counts: Callable[[int], Iterable[int]]) -> Iterator[Iterator[Change]]:
    """Lines or items that differ only in their numbers. A longer series counts on."""
    for pattern in (LINE, ITEM):
        for _, alike in groupby(pattern.finditer(data), lambda match: re.sub(rb"\d+", b"0", match[0])):
            if len(members := list(alike)) >= 4:
                yield _resized_series(data, members, counts(len(members)))


def _resized_series(data: bytes, members: list[re.Match[bytes]], counts: Iterable[int]) -> Iterator[Change]:
    end = members[-1].end()
    before, last = (re.split(rb"(\d{1,18})", member[0]) for member in members[-2:])
    for count in counts:
        if count < len(members):
            yield Change("shorten series", members[count].start(), end)
            yield Change("shorten series", members[0].start(), members[-count - 1].end())
        elif len(before) == len(last):
            more = [_counted_on(before, last, step) for step in range(1, count - len(members) + 1)]
            renamed = dict(zip(NAME.findall(members[-1][0]), NAME.findall(more[-1]), strict=False))
            yield Change("extend series", end, len(data), b"".join(more) + _with_names(data[end:], renamed))


def _counted_on(before: list[bytes], last: list[bytes], step: int) -> bytes:
    return b"".join(
        b"%d" % (int(new) + step * (int(new) - int(old))) if index % 2 and old != new else new
        for index, (old, new) in enumerate(zip(before, last, strict=True))
    )


def _with_names(data: bytes, renamed: dict[bytes, bytes]) -> bytes:
    """What referred to the last of a series goes on doing so."""
    return NAME.sub(lambda name: renamed.get(name[0], name[0]), data)
