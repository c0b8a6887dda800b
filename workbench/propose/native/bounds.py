"""Correct a comparison that is off by one, the wrong way round, or made against the wrong variable."""

from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import COMPARISONS, bracketed, condition, operator, part, text, walk
from workbench.experiment.candidate import Candidate
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, critical

_OPERATORS = {
    "<=": {"<": 1.2},
    ">=": {">": 1.15},
    ">": {">=": 1.2},
    "<": {"<=": 1.15},
    "==": {">=": 1.0, "<=": 0.8},
    "!=": {"<": 1.1, ">": 1.0},
}


def corrected_comparisons(context: EditContext) -> Iterator[Candidate]:
    for site in context.sites:
        test, names = condition(site.statement), set(critical(site, 0.5))
        if site.statement.type == "switch_statement" or not names & set(flow.variables([test])):
            continue
        for node in walk(test, "binary_expression"):
            for new, prior in _corrections(site, node):
                piece = Piece(site.function, node, "expression", new)
                yield candidate(site, "condition", f"Correct {text(node)} to {new}", f"the test is {new}", prior, piece)


def _corrections(site: NativeSite, node: Node) -> Iterator[tuple[str, float]]:
    spelled, symbol = site.function.source.spelled, operator(node)
    first, second, sign = part(node, "left"), part(node, "right"), part(node, "operator")
    if not (first and second and sign):
        return
    left, right, whole = spelled(first), spelled(second), spelled(node)
    before, after = whole[: sign.start_byte - node.start_byte], whole[sign.end_byte - node.start_byte :]
    if "cmp" in left and symbol in ("==", "!="):
        return
    for new, prior in _OPERATORS.get(symbol, {}).items():
        yield f"{before}{new}{after}", prior * (1 if flow.variables([first]) else 0.3)
    if symbol in ("&&", "||"):
        yield f"{bracketed(right, '[<>]=?|[!=]=')} {symbol} {bracketed(left, '[<>]=?|[!=]=')}", 1.1  # check, then read
    elif symbol in COMPARISONS and symbol not in ("==", "!="):
        for step in (1, 2):
            if right.isdigit():
                yield from ((f"{before}{symbol} {int(right) + by}", 0.8 / step) for by in (step, -step))
            else:
                yield f"{bracketed(left, '[-+*/]')} + {step} {symbol} {right}", 0.9 / step
                yield f"{left} {symbol} {bracketed(right, '[-+*/]')} + {step}", 0.6 / step
        wanted = site.scope.kind(right)
        for probe in site.probes[:8] if flow.path(second) else ():
            if probe.expression not in (left, right) and probe.kind != "condition" and probe.type.kind == wanted:
                yield f"{before}{symbol} {probe.expression}", 0.5 * probe.weight
