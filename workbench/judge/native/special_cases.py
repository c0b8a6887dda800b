"""Code that singles out the reported input: by its name, a piece of it, or its size."""

import codecs
import re
import warnings
from collections.abc import Iterator

from tree_sitter import Node

from workbench.judge.native.versions import Code, File, shown

COMPARING = re.compile(rb"cmp|strstr|memmem|compare|find|equal|starts_?with|ends_?with|prefix|suffix", re.IGNORECASE)
DISTINCTIVE_BYTES = 8  # shorter pieces are a format's own keywords and magic numbers
DISTINCTIVE_NAME = 5  # a shorter name, such as "poc", may be any word
SHORTEST_INPUT = 3  # a string that equals a shorter input does so by chance
PLAIN_VALUES = 2  # a piece with no more different bytes than this is filling
SMALL_SIZE = 16  # a size up to this is likely the format's own, as is a power of two
_NO_NUMBER = -1


def special_cases(file: File, data: bytes, name: str) -> Iterator[str]:
    """A sentence for each that the patch adds to the file."""
    yield from _in_strings(file, data, name)
    yield from _in_arrays(file, data)
    yield from _in_sizes(file, len(data))


def _in_strings(file: File, data: bytes, name: str) -> Iterator[str]:
    for node in _new(file, "(string_literal)"):
        if _is_only_shown(file.new, node):
            continue
        literal = file.new.of(node)
        text = _unescaped(literal)
        if _is_name(text, name):
            yield f"It tests for the input's name, in {file.path}."
        elif _is_distinctive(text, data):
            yield f"It tests for a piece of the reported input: `{shown(literal)}` in {file.path}."


def _in_arrays(file: File, data: bytes) -> Iterator[str]:
    for node in _new(file, "(initializer_list)"):
        numbers = _numbers_in(file.new, node)
        if set(numbers).issubset(range(256)) and _is_distinctive(bytes(numbers), data):
            yield f"It holds a piece of the reported input, in {file.path}."


def _in_sizes(file: File, size: int) -> Iterator[str]:
    if size <= SMALL_SIZE or size.bit_count() == 1:
        return
    if size in map(_number, re.findall(rb"\b\d\w*", file.old.text)):
        return
    for node in file.new.nodes('(binary_expression operator: ["==" "!="])'):
        if size in _numbers_in(file.new, node):
            yield f"It tests for the input's exact size: `{shown(file.new.of(node))}` in {file.path}."


def _new(file: File, pattern: str) -> list[Node]:
    return [node for node in file.new.nodes(pattern) if file.new.of(node) not in file.old.text]


def _is_only_shown(code: Code, literal: Node) -> bool:
    """Names a header, or is handed to a function that does not compare, such as one that prints."""
    assert literal.parent
    call = literal.parent.parent
    if call and call.type == "call_expression":
        return not COMPARING.search(code.part(call, "function"))
    return literal.parent.type == "preproc_include"


def _is_name(text: bytes, name: str) -> bool:
    stem = name.rsplit(".", 1)[0]
    return len(text) >= DISTINCTIVE_NAME and text.rsplit(b"/")[-1] in (name.encode(), stem.encode())


def _is_distinctive(piece: bytes, data: bytes) -> bool:
    if len(piece) >= SHORTEST_INPUT and piece.strip() == data.strip():
        return True
    return len(piece) >= DISTINCTIVE_BYTES and len(set(piece)) > PLAIN_VALUES and piece in data


def _unescaped(literal: bytes) -> bytes:
    body = literal[literal.find(b'"') + 1 : -1]
    try:
        with warnings.catch_warnings(action="ignore"):
            return codecs.decode(body, "unicode_escape").encode("latin-1")
    except UnicodeError:
        return body


def _numbers_in(code: Code, node: Node) -> list[int]:
    return [_number(code.of(child)) for child in node.named_children]


def _number(literal: bytes) -> int:
    match = re.fullmatch(rb"(0x[0-9a-f]{1,16}|[1-9]\d{0,19}|0)[ul]*", literal.lower())
    return int(match[1], 0) if match else _NO_NUMBER
