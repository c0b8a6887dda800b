"""A loop that ends at a terminator, and has a step that can go past it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, block
from workbench.code.source import Function
from workbench.code.syntax import JUMPS, LOOPS, ancestors, bare, body_of, condition, line_of, operator, part, text, walk
from workbench.experiment.candidate import Candidate, Rank
from workbench.propose.native.context import EditContext, candidate

_TERMINATOR = re.compile(r"0|'\\0'|L'\\0'")


def stops_at_terminator(context: EditContext) -> Iterator[Candidate]:
    """The loop is left before each step that is taken without a look at the element that it steps over."""
    if context.is_write or not context.is_about("buffer-overflow"):
        return
    for site in context.firing:
        for loop in (site.statement, *ancestors(site.statement)):
            element = _scanned(loop)
            pieces = _Scan(site.function, element).stops(loop) if element else []
            if pieces:
                claim = f"the loop at line {line_of(loop)} never steps over the terminator"
                yield candidate(site, "guard", "Stop at the terminator", claim, Rank.EVIDENT, *pieces)


def _scanned(loop: Node) -> Node | None:
    """`*p` or `s[i]`, if the loop goes on while that is not zero."""
    if loop.type not in ("for_statement", "while_statement"):
        return None
    for node in walk(condition(loop), "pointer_expression", "subscript_expression"):
        if flow.path(node) == text(node) and _shows_more(condition(loop), text(node)):
            return node
    return None


def _shows_more(test: Node | None, element: str) -> bool:
    """Whether the element cannot be the terminator when the test is true."""
    test = bare(test)
    left = part(test, "left")
    right = part(test, "right")
    symbol = operator(test)
    if symbol in ("&&", "||"):
        sides = [_shows_more(left, element), _shows_more(right, element)]
        return any(sides) if symbol == "&&" else all(sides)
    if symbol in ("==", "!=") and text(bare(left)) == element and not flow.variables([right]):
        return bool(_TERMINATOR.fullmatch(text(right))) == (symbol == "!=")
    return text(test) == element


class _Scan:
    """Follows a loop's body, and notes the steps at which the element is not known to be more text."""

    def __init__(self, function: Function, element: Node) -> None:
        self._function = function
        self._element = text(element)
        self._cursor = flow.variables([part(element, "index") or part(element, "argument")])[:1]
        self._stop = block(f"if (!{self._element})", "break;")
        self._pieces: list[Piece] = []

    def stops(self, loop: Node) -> list[Piece]:
        body = body_of(part(loop, "body"))
        is_known = self._follow(body, is_known=True)
        if body and not is_known and self._moves(part(loop, "update")):
            self._pieces.append(Piece(self._function, body[-1], "after", self._stop))
        return self._pieces

    def _follow(self, statements: list[Node], *, is_known: bool) -> bool:
        """Whether the element is known after the statements. Nothing follows a jump, so anything is known there."""
        for statement in statements:
            if statement.type in JUMPS:
                return True
            if statement.type == "if_statement":
                is_known = self._after_branches(statement, is_known=is_known)
            elif self._moves(statement):
                if not is_known and statement.type not in (*LOOPS, "switch_statement"):
                    self._pieces.append(Piece(self._function, statement, "before", self._stop))
                is_known = False
        return is_known

    def _after_branches(self, check: Node, *, is_known: bool) -> bool:
        test = condition(check)
        opposite = self._function.source.dialect.expression(self._function.source.dialect.negated(text(test)))
        is_known = is_known and not self._moves(test)
        taken = self._follow(body_of(part(check, "consequence")), is_known=is_known or self._shows(test))
        other = self._follow(body_of(part(check, "alternative")), is_known=is_known or self._shows(opposite))
        return taken and other

    def _shows(self, test: Node | None) -> bool:
        return _shows_more(test, self._element)

    def _moves(self, node: Node | None) -> bool:
        return node is not None and any(write.target in self._cursor for write in flow.writes([node]))
