"""A probe site's values on both sides, the most telling first."""

import re
from dataclasses import dataclass

from workbench.facts.contrast import UNREADABLE, Site, Spread, mentions
from workbench_widgets.view_state import ViewState, spec_in_force


@dataclass(frozen=True)
class Reading:
    expression: str
    crashing: str
    passing: str
    differs: bool  # at the same hit of both runs
    is_other_hit: bool  # the twin has no such hit, so its value is from its last one before
    required: bool  # the RepairSpec in force speaks of it
    spread: Spread | None  # only if one boundary has all crashing runs on one side, and all passing runs on the other

    @property
    def telling(self) -> bool:
        return self.differs or self.required or self.spread is not None

    def is_in(self, line: str) -> bool:
        """Whether the line names the expression, or the variable that it starts from."""
        root = re.search(r"[A-Za-z_]\w*(?!\w*\()", self.expression)
        return bool(root and re.search(rf"\b{root[0]}\b", line))


def readings(site: Site, view_state: ViewState) -> list[Reading]:
    crashing, passing = site.hits_numbered(view_state.hit_at(site))
    is_other_hit = bool(crashing and passing and crashing.number != passing.number)
    spec = spec_in_force(view_state.state)
    named = []
    if spec and spec.place.function == site.place.function:
        named = [spec.condition, *(one.expression for one in spec.boundary)]
    found = []
    for index, expression in enumerate(site.expressions):
        left, right = (site.shown(hit, index) if hit else "–" for hit in (crashing, passing))
        differs = site.differs(crashing, passing, index) and not is_other_hit
        required = any(mentions(text, expression) for text in (named[:1] if site.is_pointer(index) else named))
        spread = site.spreads[index] if site.parts_the_runs(index) else None
        found.append(Reading(expression, left, right, differs, is_other_hit, required, spread))
    return sorted(found, key=_rank)


def _rank(reading: Reading) -> tuple[bool, ...]:
    unread = UNREADABLE in (reading.crashing, reading.passing)
    return not reading.telling, not reading.required, reading.spread is None, unread, reading.crashing.startswith("0x")
