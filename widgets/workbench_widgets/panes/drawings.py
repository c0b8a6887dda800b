"""Pictures made of characters: what parts the crashing runs from the passing ones, and an access against its buffer."""

from workbench.facts.contrast import Relation, Spread
from workbench.facts.failure import Access
from workbench_widgets.text import Line, Span, fit

EMPTY, CRASHING, PASSING = Span("·", "border"), Span("✖", "crashing"), Span("●", "passing")
BOUNDARY = Span("│", "bold cause")
LABEL = 5  # cells for a value at the end of a strip or a row
PLOT_ROWS = 6


def strip_plot(spread: Spread, width: int) -> Line:
    """Values in rising order, with a bar where the failure begins. Nothing, unless one boundary parts the runs.

    They are spaced by rank, since one huge value would squeeze the boundary into a single cell.
    """
    if not spread.boundary or (cells := width - 2 * LABEL - 3) < 3:
        return ()
    sides = [(spread.failing, CRASHING), (spread.passing, PASSING)]
    (low, low_dot), (high, high_dot) = sorted(sides, key=lambda side: min(side[0]))
    below = min(max(round(cells * len(low) / (len(low) + len(high))), 1), cells - 1)
    dots = [*[low_dot] * min(below, len(low)), BOUNDARY, *[high_dot] * min(cells - below, len(high))]
    return [Span(f"{_short(min(low)[0]):>{LABEL}} ", "dim"), *dots, Span(f" {_short(max(high)[0])}", "dim")]


def relation_plot(relation: Relation, width: int) -> list[Line]:
    """A row for each of a few bounds, and a column for each index, with a bar where the failure begins."""
    dots = dict.fromkeys(relation.passing, PASSING) | dict.fromkeys(relation.failing, CRASHING)
    failing, passing = ({bound for _, bound in side} for side in (relation.failing, relation.passing))
    best = sorted(failing | passing, key=lambda bound: (bound not in failing, bound not in passing, bound))
    bounds = sorted(best[:PLOT_ROWS])
    indices = sorted({index for index, bound in dots if bound in bounds})
    cell = max(len(_short(index)) for index in indices) + 1
    indices = indices[-max((width - LABEL - 2) // cell, 1) :]
    head = [Span(f"{relation.bound} ↓   {relation.index} →", "dim")]
    lines: list[Line] = [head, [Span(" " * LABEL + "".join(_short(index).rjust(cell) for index in indices), "dim")]]
    for bound in bounds:
        first_bad = next((index for index in indices if index >= bound + relation.margin), None)
        line = [Span(fit(_short(bound).rjust(LABEL), LABEL), "dim")]
        for index in indices:
            edge = BOUNDARY if index == first_bad else Span(" ")
            line += [Span(" " * (cell - 2)), edge, dots.get((index, bound), EMPTY)]
        lines.append(line)
    return lines


def _short(value: int) -> str:
    return str(value) if len(str(value)) <= LABEL else f"{value:.0e}".replace("e+0", "e").replace("e+", "e")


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
        bar.append(Span("✖", "bold crashing") if cell in touched else Span("░", "dim") if 0 <= cell < cells else EMPTY)
        bar += [Span("]", "bold")] * (cell == cells - 1)
    last = f"{size - 1:,}" if cells > len(f"{size:,}") + 1 else ""
    scale = " " * (1 - min(touched[0], 0)) + "0" + last.rjust(cells - 1)
    return [[*bar, Span(f" offset {start:,}", "crashing")], [Span(scale, "dim")]]
