"""A probe site's values on both sides, the most telling first."""

import re
from dataclasses import dataclass

from workbench.facts.contrast import Hit, Site, Spread
from workbench_widgets.view_state import ViewState, pair_of_hits, spec_in_force

UNREADABLE = "unreadable"
_TRUTH = {"0": "false", "1": "true"}


@dataclass(frozen=True)
class Reading:
    expression: str
    crashing: str
    passing: str
    differs: bool
    required: bool  # the RepairSpec in force speaks of it
    spread: Spread | None  # None for an address, which means nothing from one run to the next

    @property
    def telling(self) -> bool:
        return self.differs or self.required

    @property
    def separates(self) -> bool:
        """Whether one boundary has all crashing runs on one side and all passing runs on the other."""
        if not (self.spread and self.spread.failing and self.spread.passing):
            return False
        failing, passing = ([value for value, _ in side] for side in (self.spread.failing, self.spread.passing))
        return max(failing) < min(passing) or max(passing) < min(failing)

    def is_in(self, line: str) -> bool:
        """Whether the line names the expression, or the variable that it starts from."""
        root = re.search(r"[A-Za-z_]\w*(?!\w*\()", self.expression)
        return bool(root and re.search(rf"\b{root[0]}\b", line))


def readings(site: Site, view_state: ViewState) -> list[Reading]:
    crashing, passing = pair_of_hits(site, view_state.hit_at(site))
    spec = spec_in_force(view_state.state)
    named = [spec.condition, *(one.expression for one in spec.boundary)] if spec else []
    named *= bool(spec and spec.place.function == site.place.function)
    found = []
    for index, expression in enumerate(site.expressions):
        pointer = index < len(site.pointers) and site.pointers[index]
        left, right = _shown(crashing, index, pointer), _shown(passing, index, pointer)
        if site.types[index : index + 1] == ("bool",):
            left, right = (_TRUTH.get(text, text) for text in (left, right))
        differs = bool(crashing and passing) and left != right
        if pointer and left.startswith("0x") and right.startswith("0x"):
            differs = False
        spread = site.spreads[index] if index < len(site.spreads) and not pointer else None
        required = any(mentions(text, expression) for text in named[: 1 if pointer else None])
        found.append(Reading(expression, left, right, differs, required, spread))
    return sorted(found, key=_rank)


def mentions(text: str, expression: str) -> bool:
    """Whether the text has the expression whole, and not as the start of a longer one."""
    return expression in text and bool(re.search(rf"(?<![\w.>]){re.escape(expression)}(?![\w.\[]|->)", text))


def _rank(reading: Reading) -> tuple[bool, ...]:
    unread = UNREADABLE in (reading.crashing, reading.passing)
    return not reading.telling, not reading.required, not reading.separates, unread, reading.spread is None


def _shown(hit: Hit | None, index: int, pointer: bool) -> str:
    if hit is None:
        return "–"
    if (value := hit.values[index]) is None:
        return UNREADABLE
    if pointer:
        return f"{value % (1 << 64):#x}" if value else "NULL"
    return hit.shown(index)
