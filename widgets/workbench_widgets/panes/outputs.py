"""Several programs' results for one input, side by side, with what differs from the first marked."""

import os
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from workbench.facts.trial import Result
from workbench.handover.excerpts import is_text
from workbench_widgets.panes.inputs import DIVIDER
from workbench_widgets.rows import Row
from workbench_widgets.text import Line, Span, decoded, width_of, wrap

HEX_BYTES = 8


def are_alike(one: Result, other: Result) -> bool:
    return (one.ending, one.stdout, one.digest, one.stderr) == (other.ending, other.stdout, other.digest, other.stderr)


def beside(cells: Sequence[Sequence[Line]], width: int) -> Iterator[Row]:
    """Each cell's lines are wrapped in a column of its own."""
    room = (width - width_of([DIVIDER]) * (len(cells) - 1)) // len(cells)
    columns = [[piece for line in cell for piece in wrap(line, room, 2)] for cell in cells]
    for pieces in zip_longest(*columns, fillvalue=()):
        spans: list[Span] = []
        for piece in pieces:
            spans += [DIVIDER, *piece, Span(" " * (room - width_of(piece)))]
        yield Row(spans[1:])


def output_rows(results: Sequence[Result | None], selected: int, width: int) -> Iterator[Row]:
    """The original comes first, and None is still running. If the original fails, it has no output to go by, so
    the patches are held against the selected one."""
    original = results[0]
    base = selected if original and original.has_failed and len(results) > 2 else 0
    other = selected if selected != base else len(results) - 1 - (selected == len(results) - 1 > 0)
    yield from beside([_ending(one) for one in results], width)
    for title, outputs in (
        ("standard output", [one.stdout if one else None for one in results]),
        ("standard error", [one.stderr if one else None for one in results]),
    ):
        if any(outputs) or title == "standard output":
            yield Row([Span(f"── {title} ".ljust(width, "─"), "dim")])
            yield from _aligned(outputs, base, other, width)
    if any(one and one.is_cut for one in results):
        yield Row([Span("Only the first 64 KiB of standard output are kept.", "warning")])


def _ending(result: Result | None) -> list[Line]:
    if not result:
        return [[Span("running…", "dim")]]
    stack = ([Span(f"  {frame.function} "), Span(str(frame.place), "dim")] for frame in result.frames[:3])
    return [[Span(f"✖ {result.ending}", "bold crashing") if result.has_failed else Span(result.ending)], *stack]


def _lines(output: bytes) -> list[str]:
    if is_text(output):
        return decoded(output).expandtabs().removesuffix("\n").split("\n") if output else []
    return [output[at : at + HEX_BYTES].hex(" ") for at in range(0, len(output), HEX_BYTES)]


def _aligned(outputs: Sequence[bytes | None], base: int, other: int, width: int) -> Iterator[Row]:
    """Each is marked against the one at `base`, and that against `other`. Lines that match stay level."""
    first = _lines(outputs[base] or b"")
    pairs = [_blocks(first, first if one is None else _lines(one)) for one in outputs]
    columns = [theirs for _, theirs in pairs]
    columns[base] = pairs[other][0]
    for column, output in enumerate(outputs):
        if not output:
            columns[column] = [[[Span("(nothing)" if output == b"" else "", "dim")]], *([] for _ in first)]
    for cells in zip(*columns, strict=True):
        yield from beside(cells, width)


def _blocks(old: list[str], new: list[str]) -> tuple[list[list[Line]], list[list[Line]]]:
    """For each line of `old`, and for its end: what each side shows there."""
    ours: list[list[Line]] = [[] for _ in range(len(old) + 1)]
    theirs: list[list[Line]] = [[] for _ in range(len(old) + 1)]
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for at, (before, after) in enumerate(zip_longest(old[start:end], new[new_start:new_end]), start):
            if before is not None:
                ours[at].append(_marked(before, after, "-", "removed"))
            if after is not None:
                theirs[min(at, max(end - 1, 0))].append(_marked(after, before, "+", "added"))
    return ours, theirs


def _marked(line: str, other: str | None, sign: str, colour: str) -> Line:
    if line == other:
        return [Span(f"  {line}")]
    if other is None:
        return [Span(f"{sign} {line}", colour)]
    head = len(os.path.commonprefix([line, other]))  # noqa: RUF071  of text, not paths
    tail = len(line) - len(os.path.commonprefix([line[head:][::-1], other[head:][::-1]]))  # noqa: RUF071
    changed = Span(line[head:tail], f"bold underline {colour} on {colour}_line")
    return [Span(f"{sign} {line[:head]}", colour), changed, Span(line[tail:], colour)]
