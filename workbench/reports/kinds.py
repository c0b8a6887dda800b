"""From each tool's wording to the kinds of failure."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

T = TypeVar("T")

NULL_PAGE_BYTES = 1 << 16  # Linux maps nothing below this, so a field of a null struct lands here

# The start of a sanitizer's or libFuzzer's headline. One that is not here gives its own first word.
_HEADLINES = {
    r"attempting double-free": "double-free",
    r"attempting free on|attempting to call|invalid-free": "bad-free",
    r"detected memory leaks": "memory-leak",
    r"use-of-uninitialized-value": "uninitialized-value",
    r"requested allocation size|allocator is (out of|trying)|out.of.memory|failed to allocate": "out-of-memory",
    r"(hard|soft|specified) (rss|RSS) limit|\w+ parameters overflow": "out-of-memory",
    r"timeout": "hang",
    r"FPE": "division-by-zero",
    r"ABRT|ILL|TRAP|deadly signal|fuzz target": "abort",
    r"SEGV|BUS|access-violation": "wild-access",
}

# UndefinedBehaviorSanitizer's message: the kind, and the -fsanitize= check that prints it.
_UNDEFINED = {
    r"^division by zero": ("division-by-zero", "integer-divide-by-zero"),
    r"^unsigned integer overflow": ("integer-overflow", "unsigned-integer-overflow"),
    r"^(signed integer overflow|negation of|division of)": ("integer-overflow", "signed-integer-overflow"),
    r"^implicit conversion": ("integer-overflow", "implicit-conversion"),
    r"^shift exponent": ("invalid-shift", "shift-exponent"),
    r"^left shift of": ("invalid-shift", "shift-base"),
    r"^index \S+ out of bounds": ("index-out-of-bounds", "bounds"),
    r"^null pointer passed as argument": ("undefined-behavior", "nonnull-attribute"),
    r"^null pointer returned": ("undefined-behavior", "returns-nonnull-attribute"),
    r"^applying .*offset|^pointer index expression|of unsigned offset": ("undefined-behavior", "pointer-overflow"),
    r"null pointer of type": ("null-dereference", "null"),
    r"misaligned address": ("undefined-behavior", "alignment"),
    r"insufficient space": ("undefined-behavior", "object-size"),
    r"outside the range of representable": ("undefined-behavior", "float-cast-overflow"),
    r"not a valid value for type '(_Bool|bool)'": ("undefined-behavior", "bool"),
    r"not a valid value for type": ("undefined-behavior", "enum"),
    r"^variable length array bound": ("undefined-behavior", "vla-bound"),
}


def fatal_kind(headline: str) -> str:
    if is_null_page(re.match(r"(?:SEGV|access-violation) on unknown address (0x[0-9a-f]+)", headline)):
        return "null-dereference"
    first_word = re.split(r"[\s:]", headline)[0]
    return looked_up(_HEADLINES, headline, first_word, re.match)


def undefined_kind(message: str) -> tuple[str, str]:
    return looked_up(_UNDEFINED, message, ("undefined-behavior", "undefined"))


def is_null_page(address: re.Match[str] | None) -> bool:
    """Whether an address was found, as the first group, and is one that a null pointer gives."""
    return address is not None and int(address[1], 16) < NULL_PAGE_BYTES


def looked_up(table: Mapping[str, T], text: str, default: T, find: Callable[[str, str], object] = re.search) -> T:
    """The value of the first pattern in a table that is found in the text."""
    for pattern, value in table.items():
        if find(pattern, text):
            return value
    return default
