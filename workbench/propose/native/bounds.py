"""Correct a comparison that is off by one, or comes after the read that it guards."""

from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.syntax import bracketed, condition, operator, part, text, walk
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import RELATED, EditContext, candidate, is_critical, replaced

Corrections = Iterator[tuple[str, Rank]]
_ORDERINGS = ("<", "<=", ">", ">=")
# An ordering may be wrong about its last value, and a test for equality may be stepped over.
_OTHER_OPERATORS = {
    "<=": {"<": Rank.FOUNDED},
    ">=": {">": Rank.FOUNDED},
    ">": {">=": Rank.FOUNDED},
    "<": {"<=": Rank.FOUNDED},
    "==": {">=": Rank.FOUNDED, "<=": Rank.LIKELY},
    "!=": {"<": Rank.FOUNDED, ">": Rank.LIKELY},
}
_ARITHMETIC = "[-+*/]"
_COMPARISON = "[<>]=?|[!=]="


def corrected_comparisons(context: EditContext) -> Iterator[Candidate]:
    for site in context.sites:
        test = condition(site.statement)
        if not is_critical(site, [test], RELATED):
            continue
        for node in walk(test, "binary_expression"):
            for new, rank in _corrections(site, node):
                summary = f"Correct {text(node)} to {new}"
                yield candidate(site, "condition", summary, f"the test is {new}", rank, replaced(site, node, new))


def _corrections(site: NativeSite, node: Node) -> Corrections:
    spelled = site.function.source.spelled
    symbol = operator(node)
    left = spelled(node.children[0])
    right = spelled(node.children[-1])
    if symbol in ("&&", "||"):  # the check goes before the read
        yield f"{bracketed(right, _COMPARISON)} {symbol} {bracketed(left, _COMPARISON)}", Rank.FOUNDED
    if "cmp" in left or not flow.variables([node]):  # the result of strcmp is no position
        return
    for other, rank in _OTHER_OPERATORS.get(symbol, {}).items():
        yield _respelled(site, node, other, right), rank
    if symbol in _ORDERINGS:
        yield from _shifted(site, node, left, right)


def _shifted(site: NativeSite, node: Node, left: str, right: str) -> Corrections:
    """For code that reads an element or two further than it has checked."""
    symbol = operator(node)
    for step, rank in ((1, Rank.LIKELY), (2, Rank.PLAUSIBLE)):
        if right.isdecimal():
            yield _respelled(site, node, symbol, str(int(right) + step)), rank
            yield _respelled(site, node, symbol, str(int(right) - step)), rank
        else:
            yield f"{bracketed(left, _ARITHMETIC)} + {step} {symbol} {right}", rank
            yield f"{left} {symbol} {bracketed(right, _ARITHMETIC)} + {step}", rank.lowered()


def _respelled(site: NativeSite, node: Node, symbol: str, right: str) -> str:
    """The comparison with another operator or right side, spaced as it was."""
    sign = part(node, "operator")
    assert sign
    data = site.function.source.data
    head = data[node.start_byte : sign.start_byte].decode("latin-1")
    gap = data[sign.end_byte : node.children[-1].start_byte].decode("latin-1")
    return f"{head}{symbol}{gap}{right}"
