"""Give a value to what is read before it is written."""

import dataclasses
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.source import Function
from workbench.code.syntax import declared_name, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import (
    CENTRAL,
    RELATED,
    EditContext,
    after,
    candidate,
    critical,
    plain_statements,
)

_ZEROS = {"pointer": "NULL", "int": "0", "enum": "0", "bool": "0", "float": "0"}
_INITIALISERS = _ZEROS | {"struct": "{0}", "array": "{0}"}


def initial_locals(context: EditContext) -> Iterator[Candidate]:
    """A critical variable that is declared without a value starts as zero."""
    for site in context.sites:
        wanted = set(map(flow.root, critical(site, RELATED)))
        for declaration, declarator in _without_values(site.function):
            name = text(declared_name(declarator))
            if name in wanted and (zero := _INITIALISERS.get(site.scope.kind(name))):
                # An initialiser cannot be switched at run time, so the runs try a statement that does the same.
                tried = Piece(site.function, declaration, "after", f"__builtin_memset(&{name}, 0, sizeof {name});")
                spelled = site.function.source.spelled(declarator)
                written = Piece(site.function, declarator, "text", f"{spelled} = {zero}")
                claim = f"{name} has a value on every path"
                found = candidate(site, "init", f"Initialise {name}", claim, _rank(context), tried)
                yield dataclasses.replace(found, written=(written,))


def initial_fields(context: EditContext) -> Iterator[Candidate]:
    """Where a function sets a struct's fields one by one and forgets a critical one, that one is zero."""
    wanted: set[str] = set()
    for site in context.sites:
        wanted.update(map(flow.last_name, filter(flow.owner, critical(site, CENTRAL))))
    for site in plain_statements(context.sites):
        for field in _forgotten_fields(site):
            if flow.last_name(field) in wanted and (zero := _ZEROS.get(site.scope.kind(field))):
                claim = f"{field} is set along with the other fields"
                yield candidate(site, "init", f"Set {field}", claim, _rank(context), after(site, f"{field} = {zero};"))


def _rank(context: EditContext) -> Rank:
    """A stray value explains these failures, and any other only by chance."""
    return Rank.FOUNDED if context.is_about("uninitialized", "wild-access", "bad-free") else Rank.LIKELY


def _without_values(function: Function) -> Iterator[tuple[Node, Node]]:
    """Each declarator that has no initialiser, after its declaration."""
    for statement in function.statements:
        for declarator in statement.children_by_field_name("declarator"):
            if declarator.type != "init_declarator" and "static" not in text(statement):
                yield statement, declarator


def _forgotten_fields(site: NativeSite) -> list[str]:
    """If the statement is the last of a run that sets one struct's fields: those that the function never sets."""
    write = next(flow.writes([site.statement]), None)
    if write is None:
        return []
    holder = flow.owner(write.target)
    if text(site.statement.next_named_sibling).startswith(holder):
        return []
    written = {one.target for one in flow.writes_in(site.function)}
    return [field for field in site.scope.fields(holder) if field not in written]
