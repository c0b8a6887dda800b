"""Bound a loop or a size."""

import contextlib
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.layout import before, declared
from workbench.code.modules import Routine
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import LIKELY, EditContext, candidate
from workbench.propose.managed.exits import complaining_first, exits

LARGE = 1 << 20
SIZE_LIMITS = (1 << 24, 1 << 20)


def size_limits(context: EditContext) -> Iterator[Candidate]:
    """Refuse a size that the input declares before room is made for it. The project's own limit is the likeliest."""
    if context.failure.kind != "out-of-memory":
        return
    for distance, (routine, statement) in enumerate(context.stack[:3]):
        site = next((one for one in context.sites if one.statement == statement), None)
        numbers, used = context.numbers(site) if site else {}, flow.mentioned(statement)
        for size in (name for name in used if numbers.get(name, 0) > LARGE):
            limits = (limit for limit in SIZE_LIMITS if limit < numbers[size])
            for rank, limit in enumerate(limits):
                shape, fit = "guard", 0.85
                yield from _limited(context, routine, statement, size, limit, shape, fit * 0.9**distance * 0.97**rank)


def _limited(
    context: EditContext, routine: Routine, statement: Node, size: str, limit: int, shape: str, fit: float
) -> Iterator[Candidate]:
    dialect, summary = context.dialect, f"Limit {size} to {limit}"
    name = dialect.constant_name(f"max {flow.last_name(size)}")
    for way in complaining_first(exits(context, routine, statement, "The declared size is too large"))[:2]:
        with contextlib.suppress(ValueError):
            check = before(routine, statement, dialect.check(f"{size} > {name}", way.code))
            pieces, prior = (check, declared(routine, dialect.constant.format(name, limit))), LIKELY * fit * way.prior
            yield candidate(shape, summary, f"{size} has a limit", prior, *pieces, imports=way.imports)
