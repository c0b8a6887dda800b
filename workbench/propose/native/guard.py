"""Enforce a RepairSpec with a new check, or by correcting a condition that is already there."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, block, neutral
from workbench.code.syntax import (
    LOOPS,
    ancestors,
    bare,
    body_of,
    callee,
    condition,
    joined,
    negated,
    operator,
    own_parts,
    part,
    text,
)
from workbench.experiment.candidate import Candidate
from workbench.facts.repair import RepairSpec, Scope
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, nodes
from workbench.propose.native.exits import exits
from workbench.propose.ranks import rank_of


def guards(context: EditContext) -> Iterator[Candidate]:
    for spec, site in located(context):
        computed = [write.target for write in flow.writes(own_parts(site.statement)) if "(" in spec.condition]
        subject = flow.last_name(next(iter([*computed, *flow.variables_in(spec.condition)]), "input"))
        summary = f"Check {spec.condition} in {site.function.name}"
        for broken, idiom in _spellings(context, spec, site):
            for way in exits(site, subject):
                piece = Piece(site.function, site.statement, "before", block(f"if ({broken})", *way.statements))
                yield _made(spec, way.scope, "guard", summary, way.prior * idiom, piece)
        if site.statement.type == "expression_statement":
            skipping = block(f"if ({spec.condition})", neutral(site.function, site.statement))
            yield _made(
                spec, "statement", "guard", summary, 0.55, Piece(site.function, site.statement, "statement", skipping)
            )


def conditions(context: EditContext) -> Iterator[Candidate]:
    for spec, site in located(context):
        function, statement = site.function, site.statement
        summary = f"Also require {spec.condition} in {function.name}"
        for choice in nodes(site, "conditional_expression"):
            if test := part(choice, "condition"):
                both = joined(text(bare(test)), "&&", spec.condition)
                yield _made(spec, "statement", "condition", summary, 1.02, Piece(function, test, "expression", both))
        for control in [statement, *list(ancestors(statement, "if_statement", *LOOPS))[:2]]:
            if control.type not in ("if_statement", *LOOPS) or not (test := condition(control)):
                continue
            old, scope = function.source.spelled(test), "loop" if control.type in LOOPS else "statement"
            direct = control == statement or body_of(part(control, "body") or part(control, "consequence"))[:1] == [
                statement
            ]
            prior = (0.95 if control.type in LOOPS else 0.7) * (1 if direct else 0.7)
            forms = [joined(spec.condition, "&&", old), joined(old, "&&", spec.condition)][
                :: 1 if control == statement else -1
            ]
            if control == statement and flow.leaves(control):
                forms, prior = (
                    [joined(negated(spec.condition), "||", old), joined(old, "||", negated(spec.condition))],
                    1.03,
                )
                prior, scope = prior if _fails(control) else 0.6, "function"
            for rank, form in enumerate(forms):
                piece = Piece(function, test, "expression", form)
                yield _made(spec, scope, "condition", summary, prior * 0.9**rank, piece)  # type: ignore[arg-type]


def located(context: EditContext) -> Iterator[tuple[RepairSpec, NativeSite]]:
    return ((spec, site) for spec in context.specs if spec.checkable and (site := context.point_of(spec)))


def _fails(check: Node) -> bool:
    return re.search(r"(?i)err|fail|null|false|-1|inval", text(body_of(part(check, "consequence"))[-1])) is not None


def _made(spec: RepairSpec, scope: Scope, shape: str, summary: str, prior: float, piece: Piece) -> Candidate:
    asked_otherwise = spec.proposer == "engineer" and scope != spec.scope
    return Candidate(
        (piece,), shape, summary, rank_of(0.1 if asked_otherwise else spec.score * prior), replace(spec, scope=scope)
    )


def _spellings(context: EditContext, spec: RepairSpec, site: NativeSite) -> Iterator[tuple[str, float]]:
    """The broken condition as it stands, and through the project's own macro where one says the same."""
    yield negated(spec.condition), 1
    if spec.proposer == "engineer":
        return
    near, wanted = site.function.source.file, _canonical(spec.condition)
    offsets = {"0", "1", *re.findall(r"\b\d+\b", spec.condition)}
    for test in (bare(condition(one)) for one in site.function.statements if flow.leaves(one)):
        inverted = operator(test) == "!"
        call = bare(part(test, "argument")) if inverted else test
        if call and call.type == "call_expression" and context.code.macro(callee(call), near):
            for offset in offsets | {str(int(one) + step) for one in offsets for step in (-1, 1)}:
                spelled = "!" * inverted + re.sub(r"\b\d+(?=\)$)", offset, text(call))
                holds = negated(context.code.expanded(spelled, near))
                if wanted in (_canonical(one) for one in holds.split("&&")):
                    yield spelled, 1.05


def _canonical(source: str) -> str:
    return re.sub(r"[\s()]|\+ 0\b", "", re.sub(r"\(([^()]*) \+ 0\)", r"\1", source))
