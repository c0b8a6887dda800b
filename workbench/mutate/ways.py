"""Changes to several places at once. Each part alone gets nowhere, so no single mutation leads to them.

They are the usual ways round an incomplete fix: the same thing by a detour, in another context, or larger.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from workbench.mutate import binary, text
from workbench.mutate.change import Change, interleave, staggered

WORD = re.compile(rb"[\w.-]{12,}")
QUOTED = re.compile(rb"""(?<=["'])[^"'\n<>=]{0,40}(?=["'])""")
ESCAPED_BYTE = re.compile(rb"(%|\\x|\\u00)([0-9a-fA-F]{2})")
CLIMBING = re.compile(rb"\.\./((?:[\w.-]{1,60}/){0,20})")  # with its folders
FILE_NAME = re.compile(rb"(?<=/)[\w-]{1,60}\.\w{1,8}")
OPTIONAL_PARTS = {
    rb"\d{4}-\d\d-\d\d(?![\dT])": (b"T10:20:30", b" 10:20:30", b"T10:20:30.5Z", b"T10:20:30+01:00"),
    rb"\d\d:\d\d(?![\d:.])": (b":30", b".5", b"Z"),
    rb"(?<![\w.-])\d+(?![\w.:-])": (b".5", b"e3"),
    rb"://[\w.-]+": (b":80", b"/a?b=c#d"),
}
TWICE = re.compile(rb"(?=([^\n]{4,60})(?s:.*?)\1)")
DEEP_NEST = re.compile(rb"([(\[{][^()\[\]{}]{0,12}?)\1{200,}")
OPENING = re.compile(rb"""[(\[{](?: ?["']?\w{1,8}["']? ?[:=])?""")
OTHER_WAYS_UP = (b"./../", b"a/../../", b"/../", b"....//", b"..\\", b"%2e%2e/", b"..%2f")
NEXT_TOKENS = (b"a", b" ", b"0", b'"', b"\\", b",", b":", b"=", b'"a"', b"(a)", b"[a]", b"<a>")
LONG_WORDS = 3
RELOCATED = "relocate escape"


def detours(data: bytes) -> Iterator[Change]:
    """A line that names itself becomes two that name each other."""
    for line in islice(text.LINE.finditer(data), 2000):
        names = Counter(text.NAME.findall(line[0]))
        for name in (one for one, count in names.items() if count == 2):
            before, between, after = re.split(rb"(?<![\w\\])%s(?!\w)" % name, line[0].rstrip(b"\n"))
            pairs = ((name, name + b"2"), (name + b"2", name))
            lines = b"".join(before + first + between + second + after + b"\n" for first, second in pairs)
            yield Change("add detour", *line.span(), lines)


def relocations(data: bytes) -> Iterator[Change]:
    """An escape or reference moves into a quoted string, where other code reads it. Those read last come first."""
    references, strings = (text.spans(pattern, data)[:-9:-1] for pattern in (re.compile(text.ESCAPE), QUOTED))

    def moves(start: int, end: int) -> Iterator[Change]:
        for left, right in strings:
            if right <= start:
                yield Change(RELOCATED, left, end, data[start:end] + data[right:start])
            elif left >= end:
                yield Change(RELOCATED, start, right, data[end:left] + data[start:end])

    return staggered(moves(*span) for span in references)


def respellings(data: bytes) -> Iterator[Change]:
    """The same text to a decoder and another to a list of forbidden ones: an escape's case or its extent changes."""
    yield Change("respell escape", 0, len(data), ESCAPED_BYTE.sub(lambda one: one[1] + one[2].swapcase(), data))
    for escape in islice(ESCAPED_BYTE.finditer(data), 16):
        start, end = escape.span()
        yield Change("respell escape", start, end, escape[1] + escape[2].swapcase())
        yield Change("respell escape", start, end, bytes.fromhex(escape[2].decode()))
        if following := data[end : end + 1]:
            yield Change("respell escape", end, end + 1, escape[1] + following.hex().encode())


def continuations(data: bytes) -> Iterator[Change]:
    """An input that ends too early gets a token in front or two behind, and so does in another part of the parser."""
    end = len(data.rstrip(b"\r\n"))
    yield from (Change("lead in", 0, 0, token) for token in (*NEXT_TOKENS, b"'", b"(", b"[", b"<", b"#"))
    for count in (1, 2):
        for tokens in product(NEXT_TOKENS, repeat=count):
            yield Change("continue", end, end, b"".join(tokens))


def climbs(data: bytes) -> Iterator[Change]:
    """A path climbs out by another spelling: everywhere, and also at its old length, as an archive needs."""
    for up in OTHER_WAYS_UP if CLIMBING.search(data) else ():
        for dropped in (0, len(up) - len(b"../")):
            spelled = re.sub(CLIMBING.pattern + rb"[\w.-]{%d}" % dropped, up.replace(b"\\", b"\\\\") + rb"\1", data)
            yield Change("respell path", 0, len(data), spelled)


def other_files(data: bytes, constants: Sequence[bytes]) -> Iterator[Change]:
    """A path leads to another of the files that the program or its harness names."""
    named = [one for one in constants if FILE_NAME.search(one)]
    return staggered(
        [Change("name another file", *span, one) for one in named] for span in text.spans(FILE_NAME, data)[:4]
    )


def in_step(data: bytes) -> Iterator[Change]:
    """A phrase that comes twice, as a definition and its use do, loses the same byte in both."""
    phrase = max(TWICE.findall(data[:400]), key=len, default=b"")
    for at in range(len(phrase)):
        yield Change("shorten both", 0, len(data), data.replace(phrase, phrase[:at] + phrase[at + 1 :]))


def longer_forms(data: bytes) -> Iterator[Change]:
    """A value gets the optional parts of its standard form, which a parser handles on a branch of their own."""
    for pattern, tails in OPTIONAL_PARTS.items():
        for _, end in text.spans(re.compile(pattern), data)[:4]:
            yield from (Change("add optional part", end, end, tail) for tail in tails)


def renestings(data: bytes) -> Iterator[Change]:
    """A deep nest is spelled otherwise: spaced, with siblings, by the input's other brackets, or by both in turn."""
    for nest in islice(DEEP_NEST.finditer(data), 2):
        opener, depth = nest[1], len(nest[0]) // len(nest[1])
        others = list(dict.fromkeys(OPENING.findall(data[: nest.start()] + data[nest.end() :][:65536])))[:4]
        for unit in (opener + b" ", opener + b"0,", *others, *(opener + other for other in others)):
            yield Change("nest otherwise", nest.start(), len(data), unit * depth)


def inflations(data: bytes, room: Iterable[int]) -> Iterator[Change]:
    """The longest words all grow, so that each fits in a buffer of size `room` and together they do not."""
    bare = binary.RUN.sub(lambda run: run[1] if len(run[1]) > 1 and not WORD.search(run[0]) else run[0], data[:65536])

    def inflated(base: bytes, size: int) -> Change:
        longest = sorted(set(WORD.findall(base)), key=lambda word: (-len(word), word))[:LONG_WORDS]
        grown = WORD.sub(lambda word: word[0].ljust(size, word[0][-1:]) if word[0] in longest else word[0], base)
        return Change("inflate words", 0, len(data), grown)

    return (inflated(base, size * tenths // 10) for size in room for tenths in (6, 9) for base in (bare, data))


def escalations(data: bytes) -> Iterator[Change]:
    """Much more of whatever the input already has many of: another path may need more to run out of room."""
    return interleave(text.series(data, lambda count: (3 * count, 6 * count)))
