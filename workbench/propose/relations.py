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
LIMIT_COLUMNS = 12  # a limit is often further from the critical variables than what it limits


class Prior:
    """How likely a term is, as a share of the likeliest: one related value that a named limit bounds."""

    UNNAMED_LIMIT = 0.7  # its name is not that of a size or an end
    UNRELATED = 0.7  # the two values are not of one struct, and meet in no statement
    POINTER_PAIR = 0.85  # the least for two pointers into one object, whatever their names
    # Each further value is another chance to fit the runs by accident.
    WITHIN_BASE_AND_COUNT = 0.9  # p <= base + n
    ADVANCED_POINTER = 0.85  # p + n <= end
    SUM = 0.8  # a + b <= limit
    PRODUCT = 0.55  # a * b <= limit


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
        low = self._side(probes, self.plus, " * " if self.product else " + ")
        high = self._side(probes, self.minus, " + ")
        if not high:
            return f"{low} <= {spelled or constant}"
        if not low:
            return f"{high} > 0" if constant == -1 else f"{high} >= {-constant}"
        if constant > 0:
            return f"{low} <= {high} + {constant}"
        usual = {0: f"{low} <= {high}", -1: f"{low} < {high}", -2: f"{low} + 1 < {high}"}
        return usual.get(constant, f"{low} + {-constant} <= {high}")

    def _side(self, probes: Sequence[Probe], columns: tuple[int, ...], symbol: str) -> str:
        loosest = r"[-+*/]" if len(self.columns) < 3 else r"[*/]"
        return symbol.join(bracketed(probes[at].expression, loosest) for at in columns)


def terms(site: ProbeSite, usable: Sequence[int]) -> Iterator[Term]:
    """Every term over the `usable` columns, which come in order of relevance."""
    grammar = _Grammar(site)
    numbers = [at for at in usable if site.probes[at].kind == "number"]
    pointers = [at for at in usable if site.probes[at].kind == "pointer"]
    yield from grammar.singles(numbers)
    yield from grammar.pairs(numbers)
    yield from grammar.of_pointers(pointers, numbers[:TRIPLE_COLUMNS])
    yield from grammar.triples(numbers[:TRIPLE_COLUMNS], numbers[:LIMIT_COLUMNS])


class _Grammar:
    """The terms of one site, form by form."""

    def __init__(self, site: ProbeSite) -> None:
        self._site = site
        self._names = [probe.expression for probe in site.probes]
        self._reach = [_reach(site, name) for name in self._names]
        self._bounds = cache(self._bounding)

    def singles(self, numbers: list[int]) -> Iterator[Term]:
        for at in numbers:
            if not flow.is_constant(self._names[at]):
                yield Term((at,), (), self._weight(at))
                yield Term((), (at,), self._weight(at))

    def pairs(self, numbers: list[int]) -> Iterator[Term]:
        for pair in combinations(numbers, 2):
            for low, high in (pair, pair[::-1]):
                yield Term((low,), (high,), self._weight(*pair) * self._bounds(low, high), self._reach[low])

    def of_pointers(self, pointers: list[int], counts: list[int]) -> Iterator[Term]:
        # Pointers into different objects compare by the accident of the heap's layout.
        pairs = [pair for pair in combinations(pointers, 2) if _comparable(self._site, *pair)]
        pairs += [(high, low) for low, high in pairs]
        for low, high in pairs:
            reach = self._reach[low]
            bounds = self._bounds(low, high)
            yield Term((low,), (high,), self._weight(low, high) * max(bounds, Prior.POINTER_PAIR), reach)
            for count in counts:
                weight = self._weight(low, high, count)
                yield Term((low, count), (high,), Prior.ADVANCED_POINTER * weight * bounds)
                yield Term(
                    (low,), (high, count), Prior.WITHIN_BASE_AND_COUNT * weight * self._bounds(low, count), reach
                )

    def triples(self, numbers: list[int], limits: list[int]) -> Iterator[Term]:
        for a, b in combinations(numbers, 2):
            together = self._relation(a, b)
            for limit in limits:
                if limit in (a, b):
                    continue
                prior = together * self._weight(a, b, limit) * max(self._bounds(a, limit), self._bounds(b, limit))
                yield Term((a, b), (limit,), Prior.SUM * prior)
                yield Term((a, b), (limit,), Prior.PRODUCT * prior * together, product=True)

    def _weight(self, *columns: int) -> float:
        """That of the most relevant column, lessened by the others."""
        weights = [self._site.probes[at].weight for at in columns]
        return float(max(weights) * (sum(weights) / len(weights)) ** 0.5)

    def _bounding(self, low: int, high: int) -> float:
        """How natural it is that `high` bounds `low`."""
        limit = self._names[high]
        if flow.BOUND_NAME.search(flow.last_name(limit)) or flow.is_constant(limit):
            return self._relation(low, high)
        return Prior.UNNAMED_LIMIT * self._relation(low, high)

    def _relation(self, a: int, b: int) -> float:
        return 1 if _related(self._site.function, self._names[a], self._names[b]) else Prior.UNRELATED


def _reach(site: ProbeSite, name: str) -> int:
    """6 for `p` in `p[4] << 8 | p[5]`, and for `i` in `a[i + 5]`."""
    source = " ".join(map(text, own_parts(site.statement)))
    found = re.findall(rf"(?<![\w.>]){re.escape(name)}(?:\[| ?\+ ?)(\d+)[\])]", source)
    return max((int(one) + 1 for one in found), default=0)


def _comparable(site: ProbeSite, a: int, b: int) -> bool:
    """Whether two pointers seem to point into one array."""
    first = site.probes[a]
    second = site.probes[b]
    size = site.element_size(first)
    if not size == site.element_size(second) > 0:
        return False
    in_array = size == 1 or any(_is_stepped(site.function, one.expression) for one in (first, second))
    return in_array and _related(site.function, first.expression, second.expression)


@lru_cache(maxsize=4096)
def _is_stepped(function: Function, pointer: str) -> bool:
    """Whether the function does arithmetic on it."""
    name = re.escape(pointer)
    return re.search(rf"(?<![\w.>]){name} ?(\+|-(?!>)|\[|[<>])|(\+\+|--){name}\b", text(function.body)) is not None


@lru_cache(maxsize=4096)
def _related(function: Function, a: str, b: str) -> bool:
    """Fields of one struct, or met in one statement."""
    if flow.owner(a) and flow.owner(a) == flow.owner(b):
        return True
    ours = set(flow.variables_in(a)[:1])
    theirs = set(flow.variables_in(b)[:1])
    return any(ours & names and theirs & names for names in _meetings(function))


@lru_cache(maxsize=64)
def _meetings(function: Function) -> list[set[str]]:
    """The parameters, and the variables of each statement."""
    return [set(function.parameters), *(set(flow.variables(own_parts(one))) for one in function.statements)]
