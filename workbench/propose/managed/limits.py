"""Bound a size that the input declares."""

from collections.abc import Iterator
from itertools import product

from workbench.code import flow
from workbench.code.layout import declared
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.managed.probes import ManagedSite
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import check, complaints

LIMITS = (1 << 24, 1 << 20)
FRAMES = 3
EXITS = 2


def size_limits(context: EditContext) -> Iterator[Candidate]:
    """Refuse a huge number before a statement on the stack makes room for it."""
    if context.failure.kind != "out-of-memory":
        return
    sites = {site.statement: site for site in reversed(context.hit)}
    for _, statement in context.stack[:FRAMES]:
        if site := sites.get(statement):
            for size, limit in _exceeded(context, site):
                yield from _limited(context, site, size, limit)


def _exceeded(context: EditContext, site: ManagedSite) -> Iterator[tuple[str, int]]:
    """The statement's numbers, with each limit that they were over in the reported run."""
    numbers = context.numbers(site)
    for size, limit in product(flow.mentioned(site.statement), LIMITS):
        if numbers.get(size, 0) > limit:
            yield size, limit


def _limited(context: EditContext, site: ManagedSite, size: str, limit: int) -> Iterator[Candidate]:
    routine = site.function
    name = context.dialect.constant_name(f"max {flow.last_name(size)}")
    constant = declared(routine, context.dialect.constant.format(name, limit))
    for way in complaints(context, routine, site.statement, "The declared size is too large")[:EXITS]:
        piece = check(routine, site.statement, f"{size} > {name}", way)
        rank = Rank.FOUNDED.lowered(way.fit)
        summary = f"Limit {size} to {limit}"
        yield candidate("guard", summary, f"{size} has a limit", rank, piece, constant, imports=way.imports)
