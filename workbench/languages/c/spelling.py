"""A C value as people read it: a character, a name for an enum or for flags, and an address within its object."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Source
from workbench.runtime.debugger.scope import Type

LOCATING = 0xFFFFFFFF  # a run that forces this probe records addresses as `located` reads them
Names = tuple[tuple[str, int], ...]
Speller = Callable[[int], str]  # gives nothing where the number says it all

_ESCAPES = {0: r"'\0'", 9: r"'\t'", 10: r"'\n'", 13: r"'\r'", 39: r"'\''", 92: r"'\\'"}
_USE = re.compile(rb"\b(\w+) *(==|!=|&= *~|\|=|&) *\(?(?:([A-Z][A-Z\d_]+)\b|')")
_NUMBER = re.compile(r"\(*(0x[\da-f]+|\d+)[ul]*(?: *<< *(\d{1,2}))?\)*", re.IGNORECASE)


def speller(code: Code, source: Source, expression: str, type_: Type) -> Speller | None:
    """By the type or, for a plain integer, by what the file compares it with."""
    if type_.enumerators:
        return partial(named, type_.enumerators)
    if type_.kind != "int":
        return None
    is_element = expression.endswith("]") or expression.startswith("*")
    if type_.size == 1 and (is_element or type_.name.removeprefix("const ") == "char"):
        return lambda value: character(value & 0xFF)
    if not re.fullmatch(r"[\w.]+(->[\w.]+)*", expression):
        return None
    uses = _uses_in(source).get(flow.last_name(expression), ())
    if ("==", "") in uses:
        return character
    if flags := _defined(code, source, (name for use, name in uses if use == "&" and name)):
        return partial(_flags, flags)
    states = _defined(code, source, (name for use, name in uses if use == "==" and not flow.BOUND_NAME.search(name)))
    return partial(_exactly, states) if len(states) > 1 else None


def character(value: int) -> str:
    if value in _ESCAPES:
        return _ESCAPES[value]
    if ord(" ") <= value <= ord("~"):
        return f"'{chr(value)}'"
    return f"{value:#04x}" if 0 < value <= 0xFF else ""


def named(names: Names, value: int) -> str:
    """Enumerators such as 1, 2 and 4 are flags. Those that count 1, 2 and 3 are not."""
    bits = [number for _, number in names if number]
    are_flags = len(bits) > 2 and all(number.bit_count() == 1 for number in bits)
    return _exactly(names, value) or (_flags(names, value) if are_flags else "")


def located(word: int) -> str:
    """The runtime packs whether the object is gone, its size, and the address's offset in it."""
    offset = int.from_bytes((word & 0xFFFFFFFF).to_bytes(4), signed=True)
    size = word >> 32 & 0x3FFFFFFF
    return f"{offset:+} of {size} {'freed' if word >> 62 else 'bytes'}"


def _exactly(names: Names, value: int) -> str:
    return next((name for name, number in names if number == value), "")


def _flags(names: Names, value: int) -> str:
    found = []
    for name, bit in names:
        if bit.bit_count() == 1 and value > 0 and value & bit:
            found.append(name)
            value &= ~bit
    if found and value:
        found.append(hex(value))
    return "|".join(found)


@lru_cache(maxsize=64)
def _uses_in(source: Source) -> dict[str, set[tuple[str, str]]]:
    """For each name, the constants that it is compared (`==`) or masked (`&`) with. A character has no name."""
    found = defaultdict(set)
    for name, symbol, constant in _USE.findall(source.data):
        found[name.decode()].add(("==" if symbol in (b"==", b"!=") else "&", constant.decode()))
    return found


def _defined(code: Code, source: Source, names: Iterable[str]) -> Names:
    """Those that are macros for a plain number or a shifted one."""
    found = []
    for name in sorted(filter(None, names)):
        macro = code.macro(name, source.file)
        if macro and (number := _NUMBER.fullmatch(macro.body)) and not re.match(r"0\d", number[1]):
            found.append((name, int(number[1], 0) << int(number[2] or 0)))
    return tuple(found)
