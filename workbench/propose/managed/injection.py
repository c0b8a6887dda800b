"""Keep the input's data from being read as markup, a command, a query or a header."""

import contextlib
import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.layout import before, replaced, spliced
from workbench.code.syntax import CALLS, arguments, callee, text
from workbench.code.templates import Template
from workbench.experiment.candidate import Candidate
from workbench.experiment.sinks import Sink
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import exits

_ESCAPES = re.compile(r"(?i)escap|encode|saniti[sz]e|quote")
_EXECUTES = re.compile(r"execute|query|Query(Row)?(Context)?|Exec(Context)?|all|get|run")


def escapes(context: EditContext) -> Iterator[Candidate]:
    """Everywhere that the failing run showed it, or else only at the likeliest place."""
    for weakness, what in (("markup", "Escape"), ("command", "Quote")):
        sinks = context.sighted(weakness)
        for rank, chosen in enumerate([sinks, sinks[:1]] if sinks else []):
            for way in range(2):
                pieces = [piece for sink in chosen for piece in _escaped(context, sink)[way : way + 1]]
                if len(pieces) == len(chosen):
                    name = next(iter(flow.variables([chosen[0].operand])), "the value")
                    prior = context.likelihood(weakness) * 0.9**rank * 0.95**way
                    yield candidate(
                        "escape",
                        f"{what} {name} for the {weakness}",
                        f"{name} stays data in the {weakness}",
                        prior,
                        *pieces,
                    )


def bound_parameters(context: EditContext) -> Iterator[Candidate]:
    sinks = {one.template.node: (one, one.template) for one in context.sighted("query") if one.template}
    for rank, mark in enumerate(("?", "%s" if context.dialect.name == "python" else "$n") if sinks else ()):
        with contextlib.suppress(ValueError):
            pieces = [piece for sink, template in sinks.values() for piece in _bound(context, sink, template, mark)]
            prior = context.likelihood("query") * 0.9**rank
            yield candidate(
                "bind", "Bind the query's values", "the query's values are bound, not spelled out", prior, *pieces
            )


def one_line_headers(context: EditContext) -> Iterator[Candidate]:
    dialect = context.dialect
    for rank, sink in enumerate(context.sighted("header")[:3]):
        for name in flow.variables([sink.operand])[:1]:
            breaks = (dialect.negated(dialect.lacks(name, dialect.literal(one))) for one in "\r\n")
            broken = f" {dialect.or_} ".join(breaks)
            for way in exits(context, sink.routine, sink.statement, "A header cannot hold a line break")[:4]:
                with contextlib.suppress(ValueError):
                    piece = before(sink.routine, sink.statement, dialect.check(broken, way.code))
                    prior = context.likelihood("header") * way.prior * 0.9**rank
                    yield candidate(
                        "guard",
                        f"Refuse a line break in {name}",
                        f"{name} is one line",
                        prior,
                        piece,
                        imports=way.imports,
                    )


def _escaped(context: EditContext, sink: Sink) -> list[Piece]:
    """The project's own way first."""
    dialect, routine, hole = context.dialect, sink.routine, sink.operand
    if sink.weakness == "command":
        return [replaced(routine, hole, dialect.shell_quoted.format(text(hole)))]
    own = [
        one
        for one in routine.source.routines[1:]
        if re.search("(?i)escape", one.name) and one.named is one and "." not in one.name
    ]
    if hole.type in CALLS and _ESCAPES.search(callee(hole)):  # it is escaped already, but not for an attribute
        ways = [dialect.escaped_quotes.format(text(hole))]
        options = [name for one in own if one.name == callee(hole) for name in one.parameters[1:] if "quot" in name]
        if options and len(arguments(hole)) == 1:
            ways.insert(0, f"{text(hole)[:-1]}, {f'{options[0]}=True' if dialect.name == 'python' else 'true'})")
    else:
        ways = [*(f"{one.name}({text(hole)})" for one in own[:1]), dialect.escaped_markup.format(text(hole))]
    return [replaced(routine, hole, way) for way in ways]


def _bound(context: EditContext, sink: Sink, template: Template, mark: str) -> Iterator[Piece]:
    """Raises ValueError unless every hole is a value, and the query goes straight to a call that takes parameters."""
    dialect, routine, values = context.dialect, sink.routine, list[str]()
    holes = [one for one in template.parts if isinstance(one, Node)]

    def placed(found: re.Match[str]) -> str:
        if "\0" not in found[0]:
            return found[0]
        if found[0] == "\0" and not re.search(r"(?i)([=<>,(]|like|limit|offset)\s*$", found.string[: found.start()]):
            raise ValueError("a name cannot be bound")
        pieces = (
            text(holes.pop(0)) if one == "\0" else dialect.literal(one)
            for one in re.findall("\0|[^\0]+", found[0].strip("'"))
        )
        values.append(" + ".join(pieces))
        return mark.replace("n", str(len(values)))

    query = re.sub("'[^']*'|\0", placed, template.skeleton.replace("%%", "%").replace("\\'", "'").replace('\\"', '"'))
    names = {one.target for one in flow.writes([sink.statement]) if one.plain}
    for call in routine.calls:
        last = arguments(call)[-1:] if _EXECUTES.fullmatch(callee(call)) else []
        if last and (last[0] == template.node or (text(last[0]) in names and call.start_byte > template.node.end_byte)):
            listed = ", ".join(values)
            given = {"python": f"({listed}{',' * (len(values) == 1)})", "javascript": f"[{listed}]"}.get(
                dialect.name, listed
            )
            yield replaced(routine, template.node, dialect.literal(query))
            yield spliced(routine, call, last[0].end_byte, last[0].end_byte, f", {given}")
            return
    raise ValueError("the query is run elsewhere")
