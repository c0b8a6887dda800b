"""Keep the input's data from being read as markup, a command or a header."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from workbench.bugs.injection import Sink
from workbench.code import flow
from workbench.code.layout import replaced
from workbench.code.modules import Module
from workbench.code.syntax import CALLS, callee, text
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import check, exits

HEADERS = 3
EXITS = 4
_ESCAPING_FUNCTION = re.compile(r"(?i)\w*escape\w*")  # not a method, whose name has a dot
_ESCAPES = re.compile(r"(?i)escap|encode|saniti[sz]e|quote")


def escaped_markup(context: EditContext) -> Iterator[Candidate]:
    return _escapes(context, "markup", "Escape", _for_markup)


def quoted_commands(context: EditContext) -> Iterator[Candidate]:
    return _escapes(context, "command", "Quote", _for_a_shell)


def one_line_headers(context: EditContext) -> Iterator[Candidate]:
    for sink in context.sighted("header")[:HEADERS]:
        for name in flow.variables([sink.operand])[:1]:
            yield from _refused_line_breaks(context, sink, name)


def _refused_line_breaks(context: EditContext, sink: Sink, name: str) -> Iterator[Candidate]:
    dialect = context.dialect
    has_return = dialect.negated(dialect.lacks(name, dialect.literal("\r")))
    has_newline = dialect.negated(dialect.lacks(name, dialect.literal("\n")))
    summary = f"Refuse a line break in {name}"
    for way in exits(context, sink.routine, sink.statement, "A header cannot hold a line break")[:EXITS]:
        piece = check(sink.routine, sink.statement, f"{has_return} {dialect.or_} {has_newline}", way)
        rank = context.rank_for("header").lowered(way.fit)
        yield candidate("guard", summary, f"{name} is one line", rank, piece, imports=way.imports)


def _escapes(
    context: EditContext, weakness: str, verb: str, forms: Callable[[Module, Node], list[str]]
) -> Iterator[Candidate]:
    """Everywhere that the failing run showed it, or else only at the likeliest place."""
    sinks = context.sighted(weakness)
    if not sinks:
        return
    name = next(iter(flow.variables([sinks[0].operand])), "the value")
    summary = f"{verb} {name} for the {weakness}"
    claim = f"{name} stays data in the {weakness}"
    for chosen in (sinks, sinks[:1]):
        options = [forms(sink.routine.source, sink.operand) for sink in chosen]
        for codes in zip(*options, strict=False):  # the first form of each, then the second
            pieces = [replaced(sink.routine, sink.operand, code) for sink, code in zip(chosen, codes, strict=True)]
            yield candidate("escape", summary, claim, context.rank_for(weakness), *pieces)


def _for_a_shell(module: Module, value: Node) -> list[str]:
    return [module.dialect.shell_quoted.format(text(value))]


def _for_markup(module: Module, value: Node) -> list[str]:
    """The project's own way first."""
    if value.type in CALLS and _ESCAPES.search(callee(value)):  # it is escaped already, but not for an attribute
        return [module.dialect.escaped_quotes.format(text(value))]
    own = [f"{one.name}({text(value)})" for one in module.routines if _ESCAPING_FUNCTION.fullmatch(one.name)]
    return [*own[:1], module.dialect.escaped_markup.format(text(value))]
