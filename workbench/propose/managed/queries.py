"""Hand a query's values to the database as parameters, instead of spelling them out in its text."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.bugs.injection import Sink
from workbench.code import flow
from workbench.code.dialect import Dialect
from workbench.code.edits import Piece
from workbench.code.layout import replaced, spliced
from workbench.code.syntax import arguments, callee, text
from workbench.code.templates import Template
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext, candidate

HOLE = "\0"  # in a template's skeleton
_EXECUTES = re.compile(r"execute|query|Query(Row)?(Context)?|Exec(Context)?|all|get|run")
_QUOTED_OR_HOLE = re.compile(f"('[^']*'|{HOLE})")
_BEFORE_A_VALUE = re.compile(r"(?i)([=<>,(]|like|limit|offset)\s*$")


def bound_parameters(context: EditContext) -> Iterator[Candidate]:
    """With each of the marks that the language's database drivers use for a parameter."""
    sinks = {sink.template: sink for sink in context.sighted("query")}
    marks = ("?", "%s") if context.dialect.name == "python" else ("?", "${number}")
    for mark in marks:
        pieces: list[Piece] = []
        for sink in sinks.values():
            pieces += _bound(context.dialect, sink, mark)
        if pieces:
            claim = "the query's values are bound, not spelled out"
            yield candidate("bind", "Bind the query's values", claim, context.rank_for("query"), *pieces)


def _bound(dialect: Dialect, sink: Sink, mark: str) -> list[Piece]:
    """No pieces, unless every hole is a value and the query goes straight to a call that takes parameters."""
    template = sink.template
    assert template
    call = _executing_call(sink, template)
    marked = _with_marks(dialect, template, mark)
    if call is None or marked is None:
        return []
    query, values = marked
    end = arguments(call)[-1].end_byte
    return [
        replaced(sink.routine, template.node, dialect.literal(query)),
        spliced(sink.routine, call, end, end, f", {_parameters(dialect, values)}"),
    ]


def _executing_call(sink: Sink, template: Template) -> Node | None:
    """The call whose last argument is the query, or the variable that has just been given it."""
    names = {write.target for write in flow.writes([sink.statement]) if write.plain}
    for call in filter(arguments, sink.routine.calls):
        last = arguments(call)[-1]
        is_held = text(last) in names and call.start_byte > template.node.end_byte
        if _EXECUTES.fullmatch(callee(call)) and (last == template.node or is_held):
            return call
    return None


def _with_marks(dialect: Dialect, template: Template, mark: str) -> tuple[str, list[str]] | None:
    """The query with a mark for each value, and the values. None if a hole is a name, which cannot be bound."""
    holes = iter([text(one) for one in template.parts if isinstance(one, Node)])
    skeleton = template.skeleton.replace("%%", "%").replace("\\'", "'").replace('\\"', '"')
    query = ""
    values = []
    for stretch in _QUOTED_OR_HOLE.split(skeleton):
        if stretch == HOLE and not _BEFORE_A_VALUE.search(query):
            return None
        if HOLE in stretch:
            values.append(_value(dialect, stretch.strip("'"), holes))
            query += mark.format(number=len(values))
        else:
            query += stretch
    return query, values


def _value(dialect: Dialect, stretch: str, holes: Iterator[str]) -> str:
    """An expression for text with holes in it, such as the pattern of a LIKE."""
    terms = re.findall(f"{HOLE}|[^{HOLE}]+", stretch)
    return " + ".join(next(holes) if term == HOLE else dialect.literal(term) for term in terms)


def _parameters(dialect: Dialect, values: list[str]) -> str:
    listed = ", ".join(values)
    as_tuple = f"({listed},)" if len(values) == 1 else f"({listed})"
    return {"python": as_tuple, "javascript": f"[{listed}]"}.get(dialect.name, listed)
