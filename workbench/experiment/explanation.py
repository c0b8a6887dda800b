"""What explains a site's values: the pair of them that parts the runs, and the statements that set them."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.code import flow
from workbench.code.syntax import LOOPS, ancestors, contains, line_of, text
from workbench.facts.contrast import Assignment, Point, Relation
from workbench.languages.sites import ProbeSite
from workbench.runtime.wire import Hits

WIDEST_MARGIN = 8  # a boundary further than this from equality is more often an accident than a bound
CAUGHT_SHARE = 0.95  # of the failing runs; the others may have failed at an earlier hit
LARGEST = 1 << 40  # so that no difference overflows, and nothing unreadable takes part
KEPT_POINTS = 40  # on each side, those nearest the boundary
SHOWN_CHARACTERS = 100


def relation_at(
    site: ProbeSite, columns: Sequence[int], failing: Collection[Hits], passing: Collection[Hits]
) -> Relation | None:
    """Two numbers, such as an index and a size, whose difference parts the runs where neither does alone."""
    numbers = [column for column in columns if site.probes[column].kind == "number"]
    if not (failing and passing and numbers):
        return None
    bad, good = (np.array([hits.values[-1] for hits in side]) for side in (failing, passing))
    usable = [column for column in numbers if _needs_another(bad[:, column], good[:, column])]
    if len(usable) < 2:
        return None
    differences = _differences(bad[:, usable])
    is_beyond = differences > _differences(good[:, usable]).max(axis=0)
    margins = np.where(is_beyond, differences, LARGEST).min(axis=0)
    parts = (is_beyond.mean(axis=0) >= CAUGHT_SHARE) & (abs(margins) <= WIDEST_MARGIN)
    if not parts.any():
        return None
    first, second = min(np.argwhere(parts).tolist(), key=lambda pair: (abs(margins[*pair]), sum(pair)))
    pair = [usable[first], usable[second]]
    index, bound = (site.probes[column].expression for column in pair)
    margin = int(margins[first, second])
    return Relation(index, bound, margin, _nearest(bad[:, pair], margin), _nearest(good[:, pair], margin))


def assignments_before(site: ProbeSite, expressions: Collection[str]) -> Iterator[Assignment]:
    """For each variable, its last write in the function, if every way to the site goes through that."""
    writes = [] if site.at_end else [one for one in flow.writes_in(site.function) if one.target in expressions]
    earlier = {one.target: one for one in writes if one.node.end_byte <= site.statement.start_byte}
    for target, write in earlier.items():
        loops = [one for one in (site.statement, *ancestors(site.statement)) if one.type in LOOPS]
        turns = [loop for loop in loops if not contains(loop, write.node)]
        if any(one.target == target and contains(loop, one.node) for loop in turns for one in writes):
            continue  # an earlier turn may have written it since
        branches = filter(None, [flow.branch_around(write.node), *ancestors(write.node, *LOOPS)])
        if all(contains(branch, site.statement) for branch in branches):
            yield Assignment(target, line_of(write.node), " ".join(text(write.node).split())[:SHOWN_CHARACTERS])


def _needs_another(bad: NDArray[np.int64], good: NDArray[np.int64]) -> bool:
    low, high = min(bad.min(), good.min()), max(bad.max(), good.max())
    overlaps = bad.min() <= good.max() and good.min() <= bad.max()
    return bool(-LARGEST < low < high < LARGEST and overlaps)


def _differences(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return rows[:, :, None] - rows[:, None, :]


def _nearest(rows: NDArray[np.int64], margin: int) -> tuple[Point, ...]:
    points = {(index, bound) for index, bound in rows.tolist()}
    return tuple(sorted(points, key=lambda point: (abs(point[0] - point[1] - margin), point))[:KEPT_POINTS])
