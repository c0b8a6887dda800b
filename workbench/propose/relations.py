"""The grammar of conditions: sums of probed values, and how likely each is before any run is looked at."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

from workbench.code import flow
from workbench.code.source import Function
from workbench.code.syntax import bracketed, own_parts, text
from workbench.languages.sites import Probe, ProbeSite

TRIPLE_COLUMNS = 9  # the most relevant; triples of all would be thousands a site


@dataclass(frozen=True)
class Term:
    """`plus` less `minus`, as columns of a site. A condition says that it is at most some constant."""

    plus: tuple[int, ...]
    minus: tuple[int, ...]
    prior: float
    reach: int = 0  # how many elements the statement reads from `plus` on, which is the natural margin
    product: bool = False  # the columns of `plus` are multiplied

    @property
    def columns(self) -> tuple[int, ...]:
        return self.plus + self.minus

    def at_most(self, probes: Sequence[Probe], constant: int, spelled: str = "") -> str:
        """Constants are added, never subtracted, so that nothing unsigned wraps below zero."""
        loosest = r"[*/]" if self.product else r"[-+*/]" if len(self.columns) < 3 else r"[*/]"
        left, right = ([bracketed(probes[at].expression, loosest) for at in side] for side in (self.plus, self.minus))
        low, high = (" * " if self.product else " + ").join(left), " + ".join(right)
        if not right:
            return f"{low} <= {spelled or constant}"
        if not left:
            return f"{high} > 0" if constant == -1 else f"{high} >= {-constant}"
        if constant >= 0:
            return f"{low} <= {high}" + (f" + {constant}" if constant else "")
        if constant < -2:
            return f"{low} + {-constant} <= {high}"
        return f"{low}{' + 1' * (constant == -2)} < {high}"


def terms(site: ProbeSite, usable: Sequence[int]) -> Iterator[Term]:
    probes = site.probes
    numbers = [at for at in usable if probes[at].kind == "number"]
    pointers = [at for at in usable if probes[at].kind == "pointer"]

    reach = [_reach(site, probe.expression) for probe in probes]

    def weight(*columns: int) -> float:
        weights = [probes[at].weight for at in columns]
        return float(max(weights) * (sum(weights) / len(weights)) ** 0.5)

    @cache
    def fit(low: int, high: int) -> float:
        """How natural it is that `high` bounds `low`."""
        a, b = probes[low].expression, probes[high].expression
        named = 1 if flow.BOUND_NAME.search(flow.last_name(b)) or flow.is_constant(b) else 0.7
        return named * (1 if _related(site.function, a, b) else 0.7)

    for at in numbers:
        if not flow.is_constant(probes[at].expression):
            yield from (Term((at,), (), weight(at)), Term((), (at,), weight(at)))
    for a, b in combinations(numbers, 2):
        for low, high in ((a, b), (b, a)):
            yield Term((low,), (high,), weight(a, b) * fit(low, high), reach[low])
    # Pointers into different objects compare by the accident of the heap's layout.
    paired = [pair for pair in combinations(pointers, 2) if _comparable(site, *pair)]
    for low, high in (*paired, *(pair[::-1] for pair in paired)):
        yield Term((low,), (high,), weight(low, high) * max(fit(low, high), 0.85), reach[low])
        for count in numbers[:TRIPLE_COLUMNS]:
            yield Term((low, count), (high,), 0.85 * weight(low, high, count) * fit(low, high))
            yield Term((low,), (high, count), 0.9 * weight(low, high, count) * fit(low, count), reach[low])
    for a, b in combinations(numbers[:TRIPLE_COLUMNS], 2):
        together = 1 if _related(site.function, probes[a].expression, probes[b].expression) else 0.7
        for limit in (at for at in numbers[: TRIPLE_COLUMNS + 3] if at not in (a, b)):
            prior = together * weight(a, b, limit) * max(fit(a, limit), fit(b, limit))
            yield Term((a, b), (limit,), 0.8 * prior)
            yield Term((a, b), (limit,), 0.55 * prior * together, product=True)


def _reach(site: ProbeSite, name: str) -> int:
    """6 for `p` in `p[4] << 8 | p[5]`, and for `i` in `a[i + 5]`."""
    source = " ".join(map(text, own_parts(site.statement)))
    found = re.findall(rf"(?<![\w.>]){re.escape(name)}(?:\[| ?\+ ?)(\d+)[\])]", source)
    return max((int(one) + 1 for one in found), default=0)


def _comparable(site: ProbeSite, a: int, b: int) -> bool:
    first, second = site.probes[a], site.probes[b]
    size = site.element_size(first)
    if not size == site.element_size(second) > 0:
        return False
    in_array = size == 1 or any(_is_stepped(site.function, one.expression) for one in (first, second))
    return in_array and _related(site.function, first.expression, second.expression)


@lru_cache(maxsize=4096)
def _is_stepped(function: Function, pointer: str) -> bool:
    name = re.escape(pointer)
    return re.search(rf"(?<![\w.>]){name} ?(\+|-(?!>)|\[|[<>])|(\+\+|--){name}\b", text(function.body)) is not None


@lru_cache(maxsize=4096)
def _related(function: Function, a: str, b: str) -> bool:
    """Fields of one struct, or met in one statement."""
    if flow.owner(a) and flow.owner(a) == flow.owner(b):
        return True
    ours, theirs = set(flow.variables_in(a)[:1]), set(flow.variables_in(b)[:1])
    return any(ours & names and theirs & names for names in _meetings(function))


@lru_cache(maxsize=64)
def _meetings(function: Function) -> list[set[str]]:
    return [set(function.parameters), *(set(flow.variables(own_parts(one))) for one in function.statements)]
