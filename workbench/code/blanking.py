"""Blank out what would confuse a parser of C, keeping every offset and every line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#[ \t]*(\w*)((?:\\\r?\n|/\*(?s:.*?)\*/|.)*)")
COMMENT_OR_LITERAL = re.compile(rb"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
# A macro that stands for a cast or an attribute, such as `AS_BYTES "name"`.
_PREFIX_MACRO = re.compile(rb"""(?<=[(,=])(\s*)([A-Z][A-Z0-9_]{3,})(?=\s+(?:"|[a-z_]\w*\s*(?:->|[,);.(\[])))""")
_ATTRIBUTE_MACRO = re.compile(rb"\b[A-Z][A-Z0-9_]{3,}\(\d[\d, ]*\)(?=\s*\w+\s*\()")


class _Arm(NamedTuple):
    """A branch of an #if."""

    start: int
    is_dropped: bool
    drops_the_rest: bool


def parsable(data: bytes) -> bytes:
    """Without directives, which may cut through any statement, and without macros that stand where none can."""
    result = bytearray(data)
    for start, end in _preprocessed_away(without_literals(data)):
        result[start:end] = _spaces(data[start:end])
    blanked = _PREFIX_MACRO.sub(lambda found: found[1] + _spaces(found[2]), bytes(result))
    return _ATTRIBUTE_MACRO.sub(_blank, blanked)


def without_literals(data: bytes) -> bytes:
    """Without comments, strings and characters."""
    return COMMENT_OR_LITERAL.sub(_blank, data)


def _preprocessed_away(code: bytes) -> Iterator[tuple[int, int]]:
    """The directives' spans. Both arms of an #if stay, unless it is `#if 0` or its first arm leaves a bracket open."""
    arms: list[_Arm] = []
    for found in _DIRECTIVE.finditer(code):
        yield found.span()
        name = found[1]
        if name.startswith(b"if"):
            is_never = (name, found[2].strip()) == (b"if", b"0")
            arms.append(_Arm(found.end(), is_never, drops_the_rest=False))
        elif name in (b"else", b"elif", b"endif") and arms:
            arm = arms.pop()
            drops_the_rest = arm.drops_the_rest
            if arm.is_dropped:
                yield arm.start, found.start()
            elif not _is_balanced(code[arm.start : found.start()]):
                drops_the_rest = True
            if name != b"endif":
                arms.append(_Arm(found.end(), drops_the_rest, drops_the_rest))


def _is_balanced(code: bytes) -> bool:
    return code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")


def _blank(found: re.Match[bytes]) -> bytes:
    return _spaces(found[0])


def _spaces(code: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", code)
