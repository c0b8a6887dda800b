"""A report as one HTML page that loads nothing and runs nothing."""

from html import escape
from pathlib import Path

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

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<main>
{body}
</main>
</html>
"""
_DIFF_CLASSES = {"+++": "file", "---": "file", "+": "added", "-": "removed", "@@": "file", " ": "", "": "file"}
_VERDICTS = {"passed": "good", "rejected": "bad", "warning": "doubt", "not run": "doubt"}


def as_html(blocks: list[Block]) -> str:
    title = next("".join(spans(block.text)) for block in blocks if isinstance(block, Heading))
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return _PAGE.format(title=escape(title), style=style, body="\n".join(map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{_line(text)}</h{level}>"
        case Paragraph(text):
            return f"<p>{_line(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_line(item)}</li>' for item in items)}</ul>"
        case Table(header, rows):
            head = "".join(f"<th>{_line(cell)}</th>" for cell in header)
            body = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
            return f'<div class="wide"><table><tr>{head}</tr>\n{body}</table></div>'
        case Listing(text, "diff"):
            return f"<pre>{''.join(map(_diff_line, visible(text).splitlines()))}</pre>"
        case Listing(text):
            return f"<pre><span>{escape(visible(text))}</span></pre>"
        case Figure(svg, caption):
            return f"<figure>{svg}<figcaption>{_line(caption)}</figcaption></figure>"
        case Fold(title, blocks):
            return f"<details><summary>{escape(title)}</summary>{''.join(map(_block, blocks))}</details>"
    raise AssertionError(block)


def _line(line: Line) -> str:
    return "".join(map(_span, spans(line)))


def _span(span: str) -> str:
    tag = {Code: "code", Strong: "strong"}.get(type(span))
    return f"<{tag}>{escape(span)}</{tag}>" if tag else escape(span)


def _cell(cell: Line) -> str:
    text = _line(cell)
    return f'<td class="{_VERDICTS[text]}">{text}</td>' if text in _VERDICTS else f"<td>{text}</td>"


def _diff_line(line: str) -> str:
    style = next(style for start, style in _DIFF_CLASSES.items() if line.startswith(start))
    return f'<span class="{style}">{escape(line)}\n</span>'
