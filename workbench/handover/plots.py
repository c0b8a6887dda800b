"""The page's drawings. Only numbers go into them, so they hold no foreign text."""

import math

from workbench.facts.contrast import Point, Relation, Spread
from workbench.facts.failure import Access

WIDTH, LEFT, RIGHT = 720, 110, 680
SIDE = 260  # of a square plot
TICKS = 7  # labels that fit side by side


def strip_plot(spread: Spread) -> str:
    """One mark for each value, larger for more runs. Values are evenly spaced, so one outlier hides nothing."""
    failing, passing = dict(spread.failing), dict(spread.passing)
    values = sorted({*failing, *passing})
    x = {value: LEFT + (RIGHT - LEFT) * (rank + 0.5) / len(values) for rank, value in enumerate(values)}
    parts = [_text(0, 24, "crashing", "start", "bad"), _text(0, 54, "passing", "start", "good")]
    parts += [f'<line class="axis" x1="{LEFT}" x2="{RIGHT}" y1="{y}" y2="{y}"/>' for y in (20, 50)]
    for value, runs in failing.items():
        cross = _cross(x[value], 20, _radius(runs))
        parts.append(f'<path class="bad" d="{cross}"><title>{value} in {runs} runs</title></path>')
    for value, runs in passing.items():
        title = f"<title>{value} in {runs} runs</title>"
        parts.append(f'<circle class="good" cx="{x[value]:.1f}" cy="50" r="{_radius(runs)}">{title}</circle>')
    if edge := spread.boundary:
        middle = (x[edge[0]] + x[edge[1]]) / 2
        parts.append(f'<line class="boundary" x1="{middle:.1f}" x2="{middle:.1f}" y1="4" y2="66"/>')
    labelled = values[:: math.ceil(len(values) / TICKS)]
    parts += [_text(x[value], 84, f"{value:.3g}" if abs(value) > 1e9 else str(value)) for value in labelled]
    return _svg(92, "A value over crashing and passing runs", parts)


def relation_plot(relation: Relation) -> str:
    """Both axes are spaced by rank on one scale, so that the boundary is the diagonal."""
    points = (*relation.failing, *relation.passing)
    values = sorted({value for index, bound in points for value in (index - relation.margin, bound)})
    step = SIDE / len(values)
    offset = {value: step * (rank + 0.5) for rank, value in enumerate(values)}

    def at(point: Point) -> tuple[float, float]:
        return LEFT + offset[point[1]], SIDE - offset[point[0] - relation.margin]

    parts = [f'<path class="axis" d="M{LEFT} 0V{SIDE}h{SIDE}"/>']
    parts.append(f'<path class="boundary" d="M{LEFT + step / 2:.1f} {SIDE}L{LEFT + SIDE} {step / 2:.1f}"/>')
    parts += [f'<path class="bad" d="{_cross(*at(point), 3)}"/>' for point in relation.failing]
    parts += [f'<circle class="good" cx="{x:.1f}" cy="{y:.1f}" r="3"/>' for x, y in map(at, relation.passing)]
    for value in values[:: math.ceil(len(values) / TICKS)]:
        parts.append(_text(LEFT + offset[value], SIDE + 16, str(value)))
        parts.append(_text(LEFT - 6, round(SIDE - offset[value]) + 4, str(value + relation.margin), "end"))
    legend = LEFT + SIDE + 30
    parts += [_text(legend, 20, "× crashing", "start", "bad"), _text(legend, 40, "● passing", "start", "good")]
    return _svg(SIDE + 24, "Two values against each other, over crashing and passing runs", parts)


def bounds_plot(access: Access) -> str:
    assert access.offset is not None and access.object_size is not None
    end = access.offset + max(access.size, 1)
    low, high = min(0, access.offset), max(access.object_size, end)

    def x(byte: int) -> float:
        return 10 + (RIGHT - 10) * (byte - low) / (high - low)

    start, width = x(access.offset), max(x(end) - x(access.offset), 4)
    label = f"{'write' if access.write else 'read'} at offset {access.offset}"
    parts = [
        f'<rect class="object" x="{x(0):.1f}" y="24" width="{max(x(access.object_size) - x(0), 2):.1f}" height="26"/>',
        f'<rect class="bad" x="{start:.1f}" y="30" width="{width:.1f}" height="14"/>',
        _text(x(0), 68, f"object of {access.object_size} bytes", "start" if x(0) < WIDTH / 2 else "end", "good"),
        _text(start + width, 16, label, "end", "bad") if start > WIDTH / 2 else _text(start, 16, label, "start", "bad"),
    ]
    return _svg(76, "The access against its object", parts)


def _cross(x: float, y: float, r: int) -> str:
    return f"M{x - r:.1f} {y - r:.1f}l{2 * r} {2 * r}m0 {-2 * r}l{-2 * r} {2 * r}"


def _radius(runs: int) -> int:
    return min(3 + runs.bit_length() // 2, 8)


def _text(x: float, y: int, text: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y}" text-anchor="{anchor}">{text}</text>'


def _svg(height: int, label: str, parts: list[str]) -> str:
    return f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
