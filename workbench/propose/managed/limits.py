"""Bound a loop or a size."""

import contextlib
import math
import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.layout import before, declared, neutral
from workbench.code.modules import Module, Routine
from workbench.code.syntax import LOOPS, ancestors, body_of, condition, contains, operator, part, text
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import LIKELY, EditContext, candidate
from workbench.propose.managed.exits import complaining_first, exits

LARGE = 1 << 20
SIZE_LIMITS = (1 << 24, 1 << 20)
_OWN_LIMIT = re.compile(
    rb"\b(\w*MAX\w*(?:SIZE|LEN|BYTES)\w*|max\w*(?:Size|Len|Bytes)\w*)\s*=\s*(\d[\d +*<]{2,30})\s*[;\n]"
)


def earlier_checks(context: EditContext) -> Iterator[Candidate]:
    """A loop that refuses too many rounds, but only on a branch that an endless input never takes."""
    for routine, statement in context.stack[:2] if context.failure.kind in ("hang", "out-of-memory") else ():
        loops = [statement] * (statement.type in LOOPS) + list(ancestors(statement, *LOOPS))
        for loop in loops[:2]:
            stepped = {write.target for write in flow.writes([loop]) if not write.plain}
            for check in (one for one in routine.statements if flow.leaves(one) and one.start_byte > loop.start_byte):
                top = next((one for one in body_of(part(loop, "body")) if contains(one, check)), None)
                way_out = "\n".join(neutral(routine, one) for one in body_of(part(check, "consequence")))
                for bound in _bounds(check, stepped) if top != check else ():
                    with contextlib.suppress(ValueError, IndexError):
                        piece = before(
                            routine, top or body_of(part(loop, "body"))[0], context.dialect.check(bound, way_out)
                        )
                        holds = context.dialect.negated(bound)
                        yield candidate(
                            "guard", f"Check {holds} in every round", f"{holds} in every round", LIKELY, piece
                        )


def size_limits(context: EditContext) -> Iterator[Candidate]:
    """Refuse a size that the input declares before room is made for it. The project's own limit is the likeliest."""
    if context.failure.kind != "out-of-memory":
        return
    for distance, (routine, statement) in enumerate(context.stack[:3]):
        site = next((one for one in context.sites if one.statement == statement), None)
        numbers, used = context.numbers(site) if site else {}, flow.mentioned(statement)
        for size in (name for name in used if numbers.get(name, 0) > LARGE):
            own = {value for other, _ in context.stack for value in _own_limits(other.source, size)}
            limits = (limit for limit in (*sorted(own, reverse=True)[:2], *SIZE_LIMITS) if limit < numbers[size])
            for rank, limit in enumerate(limits):
                shape, fit = ("limit", 1) if limit in own else ("guard", 0.85)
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


def _own_limits(module: Module, size: str) -> Iterator[int]:
    """The constants whose names say that they bound such a size."""
    for found in _OWN_LIMIT.finditer(module.data):
        with contextlib.suppress(ValueError):
            value, _, shift = found[2].partition(b"<<")
            total = sum(math.prod(map(int, term.split(b"*"))) for term in value.split(b"+"))
            total <<= min(int(shift or 0), 40)
            yield from [total] * (total >= 1024 and bool(_subjects(found[1].decode()) & _subjects(size)))


def _subjects(name: str) -> set[str]:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)
    return set(map(str.lower, words)) - {"max", "size", "len", "length", "bytes", "count", "self", "this"}


def _bounds(check: Node, stepped: set[str]) -> Iterator[str]:
    """The alternatives of its condition that hold once a counter is past a constant."""
    waiting = [condition(check)]
    for node in waiting:
        sides = node.named_children if node else []
        if operator(node) in ("||", "or"):
            waiting += sides
        elif (
            len(sides) == 2
            and text(sides[0]) in stepped
            and re.search(r" >=? ", text(node))
            and not flow.variables(sides[1:])
        ):
            yield text(node)
