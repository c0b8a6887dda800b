"""Enforce a RepairSpec with a new check."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import block, neutral
from workbench.code.syntax import arguments, bare, callee, condition, joined, line_of, negated, part, text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, before, instead, lone_call, nodes
from workbench.propose.native.exits import exits
from workbench.propose.reasons import Fit, Requirement
from workbench.propose.terms import with_term

_CALL = re.compile(r"!?\s*(\w+)\s*\(.*\)")
_LAST_NUMBER = re.compile(r"\b\d+(?=\)$)")


def guards(context: EditContext) -> Iterator[Candidate]:
    """Before the statement, give up as the function does elsewhere."""
    for required in context.requirements:
        site = required.site
        spellings = [*_through_macros(context, required), negated(required.condition)]
        subject = flow.last_name(next(iter(flow.variables_in(required.condition)), "input"))
        for way in required.fitting(exits(site, subject)):
            for broken in spellings:
                piece = before(site, block(f"if ({broken})", way.code))
                yield required.candidate("guard", f"Check {required.condition}", way.scope, way.fit, [piece])


def macro_guards(context: EditContext) -> Iterator[Candidate]:
    """Where the function gives up through a macro such as `RETURN_IF(test, code)`, so does the new check."""
    for required in context.requirements:
        site = required.site
        calls = filter(None, map(lone_call, site.function.statements))
        for call in sorted(calls, key=lambda one: abs(line_of(one) - site.place.line)):
            if test := _as_its_test(context, required, call):
                given = ", ".join([test, *map(text, arguments(call)[1:])])
                piece = before(site, f"{callee(call)}({given});")
                yield required.candidate("guard", f"Check {required.condition}", "function", Fit.USUAL, [piece])


def checks(context: EditContext) -> Iterator[Candidate]:
    """Every way to enforce each RepairSpec, whether or not it is fit to be merged."""
    for required in context.requirements:
        for way in exits(required.site, "input"):
            piece = before(required.site, block(f"if ({negated(required.condition)})", way.code))
            yield required.candidate("guard", f"Enforce {required.condition}", way.scope, way.fit, [piece])


def skips(context: EditContext) -> Iterator[Candidate]:
    """Run the statement only if the condition holds, where the function does so with another."""
    for required in context.requirements:
        site = required.site
        if site.statement.type == "expression_statement" and (required.is_stated or _skips_elsewhere(required)):
            piece = instead(site, block(f"if ({required.condition})", neutral(site.function, site.statement)))
            yield required.candidate("guard", f"Check {required.condition}", "statement", Fit.POSSIBLE, [piece])


def narrower_choices(context: EditContext) -> Iterator[Candidate]:
    """A `?:` in the statement takes its first arm only if the condition holds."""
    for required in context.requirements:
        for choice in nodes(required.site, "conditional_expression"):
            test = part(choice, "condition")
            assert test
            form = joined(text(bare(test)), "&&", required.condition)
            yield with_term(context, required, test, form, "statement", Fit.USUAL)


def _as_its_test(context: EditContext, required: Requirement[NativeSite], call: Node) -> str:
    """The condition as the first argument of a macro that tests it and leaves. Nothing for any other call."""
    macro = context.code.macro(callee(call), required.site.function.source.file)
    if not (macro and macro.parameters):
        return ""
    found = re.search(rf"\bif\s*\((!?)\(*{re.escape(macro.parameters[0])}\).*\b(return|goto)\b", macro.body)
    if not found:
        return ""
    return required.condition if found[1] else negated(required.condition)


def _skips_elsewhere(required: Requirement[NativeSite]) -> bool:
    """Whether the condition is that a pointer is set, and the function goes on without it at another place."""
    spellings = {required.condition, required.condition.removesuffix(" != NULL")}
    branches = required.site.function.statements_of("if_statement")
    return any(text(condition(one)) in spellings and not flow.leaves(one) for one in branches)


def _through_macros(context: EditContext, required: Requirement[NativeSite]) -> Iterator[str]:
    """The broken condition, spelled with a macro that the function's other checks use, where that says the same."""
    if required.spec.proposer == "engineer":
        return
    file = required.site.function.source.file
    for test in _macro_tests(context, required.site):
        for offset in _offsets(required.condition):
            spelled = _LAST_NUMBER.sub(str(offset), test)
            ensured = negated(context.code.expanded(spelled, file)).split("&&")
            if _canonical(required.condition) in map(_canonical, ensured):
                yield spelled


def _macro_tests(context: EditContext, site: NativeSite) -> Iterator[str]:
    for check in filter(flow.leaves, site.function.statements):
        test = text(bare(condition(check)))
        call = _CALL.fullmatch(test)
        if call and context.code.macro(call[1], site.function.source.file):
            yield test


def _offsets(source: str) -> list[int]:
    """The numbers that a macro's last argument may have to be. It may count from 0 or from 1."""
    offsets = {0, 1}
    for number in map(int, re.findall(r"\b\d+\b", source)):
        offsets |= {number - 1, number, number + 1}
    return sorted(offsets)


def _canonical(source: str) -> str:
    """Without spaces, brackets or an added zero."""
    return re.sub(r"[\s()]|\+ 0\b", "", source)
