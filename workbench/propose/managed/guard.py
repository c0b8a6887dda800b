"""Enforce a RepairSpec with a new check, or with a clamp."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.dialect import Dialect
from workbench.code.layout import completed, replaced
from workbench.code.syntax import CALLS, arguments, own_parts, text, walk
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext
from workbench.propose.managed.exits import check, exits
from workbench.propose.reasons import Fit

ENFORCING_EXITS = 3  # each needs a build of its own
SHORTEST_SUBJECT = 3  # a name such as `i` would mean nothing in a message
_BOUND = re.compile(r"(.+) (>=|>|<=) (-?\d+)")
_AT_THE_END = re.compile(r""">=? .*len|== b?(""|'')""")


def guards(context: EditContext) -> Iterator[Candidate]:
    """Before the statement, give up as the code around it does."""
    for required in context.requirements:
        site = required.site
        broken = context.dialect.negated(required.condition)
        ways = exits(context, site.function, site.statement, _message(context.dialect, broken))
        for way in required.fitting(ways):
            pieces = completed([check(site.function, site.statement, broken, way)], way.imports)
            yield required.candidate("guard", f"Check {required.condition}", way.scope, way.fit, pieces)


def checks(context: EditContext) -> Iterator[Candidate]:
    """The likeliest ways to enforce each RepairSpec, whether or not they are fit to be merged."""
    for required in context.requirements:
        site = required.site
        broken = context.dialect.negated(required.condition)
        for way in exits(context, site.function, site.statement, "Invalid input")[:ENFORCING_EXITS]:
            pieces = completed([check(site.function, site.statement, broken, way)], way.imports)
            yield required.candidate("guard", f"Enforce {required.condition}", way.scope, way.fit, pieces)


def clamps(context: EditContext) -> Iterator[Candidate]:
    """A count or a size that the failing library call refuses is held within its bound.

    No things at all is what a negative count means. Any other bound changes the request, so someone must ask for it.
    """
    for required in context.requirements:
        site = required.site
        bound = _BOUND.fullmatch(required.condition)
        if bound is None or (site.function, site.statement) not in context.stack[:1]:
            continue
        name, symbol, number = bound.groups()
        limit = int(number) + 1 if symbol == ">" else int(number)
        form = context.dialect.at_most if symbol == "<=" else context.dialect.at_least
        pieces = [replaced(site.function, one, form.format(name, limit)) for one in _given(site.statement, name)]
        if form and pieces and (required.is_stated or (limit, form) == (0, context.dialect.at_least)):
            fit = Fit.USUAL if limit in (0, 1) else Fit.DOUBTFUL
            yield required.candidate("clamp", f"Clamp {name}", "statement", fit, completed(pieces))


def _message(dialect: Dialect, broken: str) -> str:
    if _AT_THE_END.search(broken):
        return "Unexpected end of input"
    subject = flow.last_name(next(iter(flow.variables([dialect.expression(broken)])), ""))
    return f"Invalid {subject}" if len(subject) >= SHORTEST_SUBJECT else "Invalid input"


def _given(statement: Node, name: str) -> Iterator[Node]:
    """The places where the statement passes this value to a call."""
    for own in own_parts(statement):
        for call in walk(own, *CALLS):
            yield from (argument for argument in arguments(call) if text(argument) == name)
