"""A report as Markdown, for a pull request."""

import re
from itertools import groupby

from workbench.handover.blocks import Block, Bullets, Code, Figure, Heading, Line, Listing, Paragraph, Table, spans
from workbench.visible import visible


def as_markdown(blocks: list[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks))) + "\n"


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
            fence = _ticks(body, at_least=3)
            return f"{fence}{language}\n{body}\n{fence}"
        case Figure():
            return ""


def _line(line: Line) -> str:
    # Two code spans that touched would share their backticks.
    runs = groupby(spans(line), key=lambda span: isinstance(span, Code))
    text = "".join((_code if is_code else _prose)("".join(run)) for is_code, run in runs).strip()
    return re.sub(r"^(\d*)([-+=.)>])", r"\1\\\2", text)  # else it would start a list, a rule or a quotation


def _prose(text: str) -> str:
    return re.sub(r"[\\`*\[\]<&#~$!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\\g<0>", text)


def _code(text: str) -> str:
    ticks = _ticks(text, at_least=1)
    space = " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}" if text.strip() else text


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
