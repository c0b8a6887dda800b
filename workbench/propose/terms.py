"""Enforce a RepairSpec with a further term in a condition that is already there, in any language."""

import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.source import Function, Source
from workbench.code.syntax import CALLS, LOOPS, ancestors, body_of, condition, part, text, walk
from workbench.experiment.candidate import Candidate
from workbench.facts.repair import Scope
from workbench.languages.sites import ProbeSite
from workbench.propose.reasons import Fit, Requirement

ENCLOSING = 2  # how many of the branches and loops around a statement are tried
_CONTROLS = ("if_statement", *LOOPS)
_FAILS = re.compile(r"(?i)err|fail|null|false|-1|inval")
_SAYS = re.compile(r"print|puts|throw|raise")


class Conditions(Protocol):
    """What these shapes need of an EditContext."""

    @property
    def requirements(self) -> Sequence[Requirement[ProbeSite]]: ...

    def replacing(self, function: Function, expression: Node, code: str) -> list[Piece]: ...


def wider_checks(context: Conditions) -> Iterator[Candidate]:
    """Where the statement is itself a check that leaves, it also leaves when the condition is broken."""
    for required in context.requirements:
        check = required.site.statement
        test = condition(check)
        if test is None or not flow.leaves(check):
            continue
        source = required.site.function.source
        old = _spelled(source, test)
        broken = source.dialect.negated(required.condition)
        fit = Fit.USUAL if _reports_a_failure(check, test) else Fit.POSSIBLE
        for form in _either_way_round(source, broken, source.dialect.or_, old):
            yield with_term(context, required, test, form, "function", fit)


def narrower_tests(context: Conditions) -> Iterator[Candidate]:
    """A loop or a branch, at the statement or around it, is entered only while the condition holds."""
    for required in context.requirements:
        statement = required.site.statement
        source = required.site.function.source
        for control, test in _controls(statement):
            forms = _either_way_round(source, _spelled(source, test), source.dialect.and_, required.condition)
            if control == statement:  # the old test is what needs the condition
                forms.reverse()
            scope: Scope = "loop" if control.type in LOOPS else "statement"
            for form in forms:
                yield with_term(context, required, test, form, scope, _fit(control, statement))


def with_term(
    context: Conditions, required: Requirement[ProbeSite], test: Node, form: str, scope: Scope, fit: Fit
) -> Candidate:
    pieces = context.replacing(required.site.function, test, form)
    return required.candidate("condition", f"Also require {required.condition}", scope, fit, pieces)


def _reports_a_failure(check: Node, test: Node) -> bool:
    """A message after a call is about that call's answer, and would be untrue of the new condition."""
    body = body_of(part(check, "consequence"))
    if _FAILS.search(text(body[-1])):
        return True
    return not any(walk(test, *CALLS)) and any(_SAYS.search(text(one)) for one in body)


def _spelled(source: Source, test: Node) -> str:
    """As the file has it, or on one line if the dialect could not tell from that where brackets are needed."""
    spelled = source.spelled(test)
    return spelled if source.dialect.expression(spelled) else text(test)


def _either_way_round(source: Source, first: str, symbol: str, second: str) -> list[str]:
    return [source.dialect.joined(first, symbol, second), source.dialect.joined(second, symbol, first)]


def _controls(statement: Node) -> Iterator[tuple[Node, Node]]:
    """The loops and branches whose tests decide whether the statement runs, each with its test."""
    controls = list(ancestors(statement, *_CONTROLS))[:ENCLOSING]
    if statement.type in _CONTROLS and not flow.leaves(statement):
        controls.insert(0, statement)
    for control in controls:
        test = condition(control)
        if test and text(test).lower() != "true":
            yield control, test


def _fit(control: Node, statement: Node) -> Fit:
    """A bound belongs on a loop more often than on a branch, and holds best where nothing runs after the test."""
    fit = Fit.USUAL if control.type in LOOPS else Fit.POSSIBLE
    body = body_of(part(control, "body") or part(control, "consequence"))
    return fit if statement in (control, *body[:1]) else fit.worse()
