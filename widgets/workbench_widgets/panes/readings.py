"""A probe site's values on both sides, the most telling first."""

import re
from dataclasses import dataclass

from workbench.facts.contrast import Hit, Site, Spread
from workbench_widgets.scene import pair_of_hits


@dataclass(frozen=True)
class Reading:
    expression: str
    crashing: str
    passing: str
    differs: bool
    spread: Spread | None  # None for an address, which means nothing from one run to the next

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


def readings(site: Site, number: int | None) -> list[Reading]:
    crashing, passing = pair_of_hits(site, number)
    found = []
    for index, expression in enumerate(site.expressions):
        pointer = index < len(site.pointers) and site.pointers[index]
        left, right = _shown(crashing, index, pointer), _shown(passing, index, pointer)
        differs = bool(crashing and passing) and left != right
        if pointer and left.startswith("0x") and right.startswith("0x"):
            differs = False
        spread = site.spreads[index] if index < len(site.spreads) and not pointer else None
        found.append(Reading(expression, left, right, differs, spread))
    return sorted(found, key=lambda reading: (not reading.differs, not reading.separates, reading.spread is None))


def _shown(hit: Hit | None, index: int, pointer: bool) -> str:
    if hit is None:
        return "–"
    if (value := hit.values[index]) is None:
        return "unreadable"
    if pointer:
        return f"{value % (1 << 64):#x}" if value else "NULL"
    return str(value)
