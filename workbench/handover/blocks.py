"""The parts of a report. They hold plain text; each format does its own escaping."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.visible import visible


class Code(str):
    """A name, a path or an expression within a line."""


class Strong(str):
    """A label of ours, never foreign text."""


Line = str | tuple[str, ...]


@dataclass(frozen=True)
class Heading:
    text: Line
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: Line


@dataclass(frozen=True)
class Bullets:
    items: list[Line]


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: list[tuple[Line, ...]]


@dataclass(frozen=True)
class Listing:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Figure:
    """Only the page shows it, so what it draws is also said in words."""

    svg: str
    caption: Line


@dataclass(frozen=True)
class Fold:
    """Closed until the reader opens it."""

    title: str  # ours, never foreign
    blocks: list["Block"]


Block = Heading | Paragraph | Bullets | Table | Listing | Figure | Fold

# Between backticks, or a word that a code host would turn into a link or a mention.
_CODE = re.compile(r"`([^`]+)`|(?<!\S)(\S*(?:://|www\.|@|#\d)\S*)")


def spans(line: Line) -> Iterator[str]:
    """The line as visible pieces, each Code, Strong or prose."""
    for part in (line,) if isinstance(line, str) else line:
        text = re.sub(r"\s+", " ", visible(part))
        if isinstance(part, Code):
            yield Code(text)
            continue
        for position, piece in enumerate(_CODE.split(text)):
            if piece and position % 3:
                yield Code(piece)
            elif piece:
                yield Strong(piece) if isinstance(part, Strong) else piece
