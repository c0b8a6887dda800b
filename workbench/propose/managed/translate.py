"""Turn one kind of exception, from one statement, into the package's own error."""

from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.layout import neutral, rewritten
from workbench.code.modules import Routine
from workbench.code.syntax import SIMPLE
from workbench.experiment.candidate import Candidate, Rank
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import exits, raises
from workbench.propose.managed.guard import SHORTEST_SUBJECT
from workbench.propose.reasons import Exit, Fit

FRAMES = 4
# A check says better than a catch what is wrong with an index or a divisor.
_RANKS = {"index-out-of-bounds": Rank.PLAUSIBLE, "division-by-zero": Rank.PLAUSIBLE}


def own_errors(context: EditContext) -> Iterator[Candidate]:
    """At the statements on the stack, innermost first."""
    kind = context.failure.kind
    rank = Rank.FOUNDED if kind.startswith("uncaught") else _RANKS.get(kind)
    if rank is None or context.is_check:
        return
    for routine, statement in context.stack[:FRAMES]:
        ways = exits(context, routine, statement, f"Invalid {_subject(routine, statement)}")
        for way in sorted(ways, key=raises, reverse=True):
            if statement.type in SIMPLE and way.fit == Fit.USUAL:
                yield from _caught(context, routine, statement, way, rank)


def _caught(context: EditContext, routine: Routine, statement: Node, way: Exit, rank: Rank) -> Iterator[Candidate]:
    """Nothing, if the language cannot catch just this error there."""
    error = context.failure.error
    handler = context.dialect.chained(way.code)
    if not raises(way):  # a value in place of an error says less
        handler = way.code
        rank = rank.lowered()
    if code := context.dialect.caught(statement, neutral(routine, statement), error, handler):
        name = error.rpartition(".")[2]
        summary = f"Turn {name} into the package's own error"
        piece = rewritten(routine, statement, code)
        yield candidate("error", summary, f"no {name} escapes", rank, piece, imports=way.imports)


def _subject(routine: Routine, statement: Node) -> str:
    """What the statement works out, or else what the function is named after, such as `date` for `parse_date`."""
    write = next(flow.writes([statement]), None)
    name = flow.last_name(write.target) if write else ""
    if len(name) < SHORTEST_SUBJECT:
        name = routine.short_name.strip("_").partition("_")[2]
    return name.replace("_", " ") if name.islower() else "input"
