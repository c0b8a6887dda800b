"""A report as Markdown, for a pull request."""

import re
from collections.abc import Callable
from itertools import groupby

from workbench.handover.blocks import (
    Block,
    Bullets,
    Code,
    Figure,
    Fold,
    Heading,
    Line,
    Listing,
    Paragraph,
    Strong,
    Table,
    spans,
)
from workbench.visible import visible

MOST_CHARACTERS = 60_000  # GitHub refuses a description of more than 65,536
LISTING_CHARACTERS = 12_000
LINE_CHARACTERS = 1500
_LEFT_OUT = "What did not fit here is in `report.html`."


def as_markdown(blocks: list[Block]) -> str:
    """A block that would make it too long for a pull request is left out."""
    kept: list[str] = []
    texts = list(filter(None, map(_block, blocks)))
    for text in texts:
        if sum(map(len, kept)) + len(text) <= MOST_CHARACTERS:
            kept.append(text)
    return "\n\n".join(kept if kept == texts else [*kept, _LEFT_OUT]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_line(text)}"
        case Paragraph(text):
            return _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Table(header, rows):
            cells = [[_line(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
            cells.insert(1, ["---"] * len(header))
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Listing(text, language):
            body = visible(text).removesuffix("\n")
            if len(body) > LISTING_CHARACTERS:
                body = f"{body[:LISTING_CHARACTERS]}\n… cut short; report.html has it whole"
            fence = _ticks(body, at_least=3)
            return f"{fence}{language}\n{body}\n{fence}"
        case Figure():
            return ""
        case Fold(title, blocks):
            inside = filter(None, map(_block, blocks))
            return "\n\n".join([f"<details><summary>{title}</summary>", *inside, "</details>"])


def _line(line: Line) -> str:
    # Two code spans that touched would share their backticks.
    runs = groupby(spans(line), key=type)
    text = "".join(_FORMS.get(kind, _prose)(_cut("".join(run))) for kind, run in runs).strip()
    return re.sub(r"^(\d*)([-+=.)>])", r"\1\\\2", text)  # else it would start a list, a rule or a quotation


def _cut(text: str) -> str:
    return text if len(text) <= LINE_CHARACTERS else f"{text[:LINE_CHARACTERS]}…"


def _strong(text: str) -> str:
    return f"**{_prose(text)}**"


def _prose(text: str) -> str:
    return re.sub(r"[\\`*\[\]<&#~$!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\\g<0>", text)


def _code(text: str) -> str:
    ticks = _ticks(text, at_least=1)
    space = " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}" if text.strip() else text


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


_FORMS: dict[type[str], Callable[[str], str]] = {Code: _code, Strong: _strong}
