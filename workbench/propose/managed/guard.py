"""Enforce a RepairSpec with a new check, a condition that is already there, or a clamp."""

import contextlib
import re
from collections.abc import Iterator

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.layout import before, completed, replaced
from workbench.code.syntax import CALLS, LOOPS, ancestors, arguments, condition, own_parts, text, walk
from workbench.experiment.candidate import Candidate
from workbench.facts.repair import RepairSpec, Scope
from workbench.languages.managed.probes import ManagedSite
from workbench.propose.managed.context import EditContext
from workbench.propose.managed.exits import exits
from workbench.propose.ranks import rank_of

SPECS = 12


def guards(context: EditContext) -> Iterator[Candidate]:
    for spec, site, prior in _located(context):
        routine, broken = site.function, context.dialect.negated(spec.condition)
        subject = flow.last_name(next(iter(flow.variables([context.dialect.expression(broken)])), "input"))
        subject = subject if len(subject) > 2 else "input"
        message = "Unexpected end of input" if re.search(r">=? .*len|== b?(\"\"|'')", broken) else f"Invalid {subject}"
        for rank, way in enumerate(exits(context, routine, site.statement, message)):
            with contextlib.suppress(ValueError):
                pieces = [before(routine, site.statement, context.dialect.check(broken, way.code))]
                summary = (
                    f"Check {spec.condition} in {' and '.join(dict.fromkeys(one.function.name for one in pieces))}"
                )
                yield _made(spec, way.scope, "guard", summary, prior * way.prior * 0.97**rank, pieces, way.imports)


def conditions(context: EditContext) -> Iterator[Candidate]:
    dialect = context.dialect
    for spec, site, prior in _located(context):
        routine, statement = site.function, site.statement
        for control in [statement, *list(ancestors(statement, *LOOPS))[:1]]:
            test = condition(control) if control.type in ("if_statement", *LOOPS) else None
            if not test or text(test).lower() == "true":
                continue
            old, is_loop = text(test), control.type in LOOPS
            if control == statement and flow.leaves(control):
                form, fit = dialect.joined(dialect.negated(spec.condition), dialect.or_, old), 0.6
            elif control == statement:
                form, fit = dialect.joined(spec.condition, dialect.and_, old), 1.02 if is_loop else 0.7
            else:
                form, fit = (
                    dialect.joined(old, dialect.and_, spec.condition),
                    1.02 if context.failure.kind == "hang" else 0.6,
                )
            summary = f"Also require {spec.condition} in {routine.name}"
            scope: Scope = "loop" if is_loop else "statement"
            yield _made(spec, scope, "condition", summary, prior * fit, [replaced(routine, test, form)])


def clamps(context: EditContext) -> Iterator[Candidate]:
    """For a count or a size that a library call refuses."""
    for spec, site, _ in _located(context):
        bound = re.fullmatch(r"(.+) (>=|>|<=) (-?\d+)", spec.condition)
        form = bound and (context.dialect.at_most if bound[2] == "<=" else context.dialect.at_least)
        if not (bound and form and context.stack[:1] == [(site.function, site.statement)]):
            continue
        limit = int(bound[3]) + (bound[2] == ">")
        given = (one for own in own_parts(site.statement) for call in walk(own, *CALLS) for one in arguments(call))
        if pieces := [
            replaced(site.function, one, form.format(bound[1], limit)) for one in given if text(one) == bound[1]
        ]:
            summary = f"Clamp {bound[1]} in {site.function.name}"
            yield _made(spec, "statement", "clamp", summary, 1.05 if limit in (0, 1) else 0.4, pieces)


def _located(context: EditContext) -> Iterator[tuple[RepairSpec, ManagedSite, float]]:
    """With how likely it is that a condition which the runs suggest is the fix for such a failure."""
    kind = context.failure.kind
    for spec in context.specs[:SPECS]:
        if not (spec.checkable and (site := context.watch_of(spec))):
            continue
        threshold = re.search(r"(?<![\w.])(?![01]\b)\d+\b", spec.condition) is not None
        if spec.proposer != "rules" or spec.chosen or _is_demanded(site, spec):
            yield spec, site, 1
        elif not context.is_check and kind not in ("stack-overflow", "out-of-memory"):
            yield spec, site, (0.6 if kind.startswith("uncaught") else 1) * (0.5 if threshold else 1)


def _is_demanded(site: ManagedSite, spec: RepairSpec) -> bool:
    return any(probe.demand and probe.expression == spec.condition for probe in site.probes)


def _made(
    spec: RepairSpec,
    scope: Scope,
    shape: str,
    summary: str,
    prior: float,
    pieces: list[Piece],
    imports: tuple[str, ...] = (),
) -> Candidate:
    asked_otherwise = spec.proposer == "engineer" and scope != spec.scope
    rank = rank_of(0.1 if asked_otherwise else prior * spec.score)
    return Candidate(tuple(completed(pieces, imports)), shape, summary, rank, replace(spec, scope=scope))
