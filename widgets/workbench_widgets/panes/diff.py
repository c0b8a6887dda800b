"""A diff as rows, unified or side by side."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from workbench.facts.failure import Place
from workbench_widgets.rows import Row
from workbench_widgets.text import Span, decoded, fit

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_STYLES = {"+": "added on added_line", "-": "removed on removed_line", " ": "dim"}


class DiffLine(NamedTuple):
    sign: str
    text: str
    place: Place  # in the file as it is before the patch


def hunks(diff: bytes) -> list[list[DiffLine]]:
    found: list[list[DiffLine]] = []
    file, number, old, new = "", 0, 0, 0
    for line in decoded(diff).split("\n"):
        if (old > 0 or new > 0) and not line.startswith("\\"):
            sign = line[:1] if line[:1] in ("+", "-") else " "
            found[-1].append(DiffLine(sign, line[1:].removesuffix("\r").expandtabs(4), Place(file, max(number, 1))))
            number, old, new = number + (sign != "+"), old - (sign != "+"), new - (sign != "-")
        elif line.startswith(("--- a/", "+++ b/")):
            file = line[6:].partition("\t")[0]
        elif header := _HUNK.match(line):
            number, old, new = int(header[1]), int(header[2] or 1), int(header[4] or 1)
            found.append([])
    return [hunk for hunk in found if hunk]


def first_change(diff: bytes) -> Place | None:
    return next((line.place for hunk in hunks(diff) for line in hunk if line.sign != " "), None)


def diff_rows(diff: bytes, width: int, *, split: bool, context: int, subject: object) -> Iterator[Row]:
    copy = decoded(diff)
    for whole in hunks(diff):
        changed = [index for index, line in enumerate(whole) if line.sign != " "] or [0]
        hunk = whole[max(changed[0] - context, 0) : changed[-1] + context + 1]
        if len(hunk) > 1 and hunk[0].sign == " " and not hunk[0].text.strip():
            del hunk[0]
        margin = min((len(line.text) - len(line.text.lstrip()) for line in hunk if line.text.strip()), default=0)
        hunk = [line._replace(text=line.text[margin:]) for line in hunk]
        where = [Span(str(whole[changed[0]].place), "accent")]
        for index, (spans, line) in enumerate(_split(hunk, width) if split else _unified(hunk)):
            tint = "background" if split or line.sign == " " else _STYLES[line.sign].split()[-1]
            if split and not index:
                yield Row(where, place=line.place, subject=subject, copy=copy)
            yield Row(spans, () if index or split else where, tint, place=line.place, subject=subject, copy=copy)


def _unified(hunk: list[DiffLine]) -> Iterator[tuple[list[Span], DiffLine]]:
    for line in hunk:
        yield [Span(f"{line.sign} {line.text}", _STYLES[line.sign].split()[0])], line


def _split(hunk: list[DiffLine], width: int) -> Iterator[tuple[list[Span], DiffLine]]:
    half = (width - 1) // 2

    def cell(line: DiffLine | None) -> Span:
        return Span(fit(f"{line.sign} {line.text}", half), _STYLES[line.sign]) if line else Span(" " * half)

    for _, group in groupby(hunk, key=lambda line: line.sign == " "):
        lines = list(group)
        before, after = ([line for line in lines if line.sign != other] for other in "+-")
        for old, new in zip_longest(before, after):
            yield [cell(old), Span("│", "border"), cell(new)], old or new
