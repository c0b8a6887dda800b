"""Pictures made of characters: a value over all variants, and an access against its buffer."""

from workbench.facts.contrast import Spread
from workbench.facts.failure import Access
from workbench_widgets.text import Line, Span, counted

_DOTS = {0: Span("·", "border"), 1: Span("✖", "crashing"), 2: Span("●", "passing"), 3: Span("◐", "warning")}
LABEL = 5  # cells for the value at each end of a strip


def strip_plot(spread: Spread, width: int) -> Line:
    """Values in rising order, with a bar where the failure begins.

    They are spaced by rank, since one huge value would squeeze the boundary into a single cell.
    """
    sides: dict[int, int] = {}
    for side, values in ((1, spread.failing), (2, spread.passing)):
        for value, _ in values:
            sides[value] = sides.get(value, 0) | side
    if len(sides) < 2 or (cells := width - 2 * LABEL - 3) < 3:
        return ()
    order = [side for _, side in sorted(sides.items())]
    changes = [index for index in range(1, len(order)) if order[index] != order[index - 1]]
    if len(changes) == 1 and 3 not in order:
        below = min(max(round(cells * changes[0] / len(order)), 1), cells - 1)
        dots = [*_squeezed(order[: changes[0]], below), Span("│", "bold cause")]
        dots += _squeezed(order[changes[0] :], cells - below)
    else:
        dots = _squeezed(order, cells + 1)
    return [Span(f"{_short(min(sides)):>{LABEL}} ", "dim"), *dots, Span(f" {_short(max(sides))}", "dim")]


def _squeezed(order: list[int], cells: int) -> list[Span]:
    merged = [0] * min(cells, len(order))
    for index, side in enumerate(order):
        merged[index * len(merged) // len(order)] |= side
    return [_DOTS[side] for side in merged]


def _short(value: int) -> str:
    return str(value) if len(str(value)) <= LABEL else f"{value:.0e}".replace("e+0", "e").replace("e+", "e")


def describe_access(access: Access) -> str:
    what = ("write" if access.write else "read") + (f" of {counted(access.size, 'byte')}" if access.size else "")
    if access.offset is None or access.object_size is None:
        return what
    owner = f"{access.object_name}, {counted(access.object_size, 'byte')}" if access.object_name else ""
    owner = owner or f"a block of {counted(access.object_size, 'byte')}"
    if access.offset < 0:
        return f"{what}, {counted(-access.offset, 'byte')} before {owner}"
    if (past := access.offset - access.object_size) >= 0:
        return f"{what}, {counted(past, 'byte') if past else 'just'} past the end of {owner}"
    return f"{what} at offset {access.offset:,} of {owner}"


def draw_access(access: Access, width: int) -> list[Line]:
    """The object as a bar, with the access under it. What lies outside is not to scale."""
    if access.offset is None or not access.object_size:
        return []
    size, start, end = access.object_size, access.offset, access.offset + max(access.size, 1)
    cells, outside = min(size, max(min(width - 24, 48), 8)), 6

    def column(offset: int) -> int:
        if offset < 0:
            return max(offset, -outside)
        return offset * cells // size if offset < size else cells + min(offset - size, outside - 1)

    touched = range(column(start), column(end - 1) + 1)
    bar: list[Span] = []
    for cell in range(min(touched[0], 0), max(touched[-1] + 1, cells)):
        bar += [Span("[", "bold")] * (cell == 0)
        bar.append(
            Span("✖", "bold crashing") if cell in touched else Span("░", "dim") if 0 <= cell < cells else _DOTS[0]
        )
        bar += [Span("]", "bold")] * (cell == cells - 1)
    last = f"{size - 1:,}" if cells > len(f"{size:,}") + 1 else ""
    scale = " " * (1 - min(touched[0], 0)) + "0" + last.rjust(cells - 1)
    return [[*bar, Span(f" offset {start:,}", "crashing")], [Span(scale, "dim")]]
