"""Styled text. Nothing here is markup, so foreign text cannot be taken for any."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size


class Span(NamedTuple):
    text: str
    style: str = ""  # a theme's colour names and attributes, such as "bold crashing on crashing_line"
    action: str = ""  # what a click runs


Line = Sequence[Span]
_NAMED = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def visible(text: str) -> str:
    """Spell out what a terminal would obey or hide: control bytes, direction marks and invalid UTF-8."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _spelled(char) for char in text)


def _spelled(char: str) -> str:
    code = ord(char)
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return _NAMED.get(char) or f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}"


def fit(text: str, width: int) -> str:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    text = visible(text[: 2 * width + 2])
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def cut(text: str, width: int) -> str:
    return fit(text, width).rstrip()


def plain(line: Iterable[Span]) -> str:
    return "".join(span.text for span in line)


def width_of(line: Iterable[Span]) -> int:
    return cell_len(visible(plain(line)))


def wrap(line: Iterable[Span], width: int, hang: int = 0) -> list[list[Span]]:
    """Break a line between words; the lines after the first are indented by `hang`."""
    width = max(width, hang + 8)
    lines: list[list[Span]] = [[]]
    used = 0
    for span in line:
        for word in re.findall(r" +|[^ ]+", visible(span.text)):
            for piece in chop_cells(word, width - hang):
                if used + cell_len(piece) > width:
                    if piece.isspace():
                        used = width
                        continue
                    lines.append([Span(" " * hang)])
                    used = hang
                lines[-1].append(span._replace(text=piece))
                used += cell_len(piece)
    return lines


def packed(items: Iterable[Line], width: int) -> list[list[Span]]:
    """Items side by side, on as few lines as hold them whole."""
    lines: list[list[Span]] = []
    for item in items:
        if lines and width_of([*lines[-1], *item]) + 2 <= width:
            lines[-1] += [Span("  "), *item]
        else:
            lines.append(list(item))
    return lines


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
