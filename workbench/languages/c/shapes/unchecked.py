"""Pass up an error that a call reports and its caller drops."""

from collections.abc import Iterator

from workbench.code.edits import Piece, block
from workbench.code.syntax import bare, callee, children, text
from workbench.languages.c.shapes.brief import Brief, candidate
from workbench.languages.c.shapes.exits import exits
from workbench.languages.candidate import Candidate


def checked_calls(brief: Brief) -> Iterator[Candidate]:
    for point in brief.points:
        call = bare(children(point.statement)[0]) if point.statement.type == "expression_statement" else None
        if not call or call.type != "call_expression" or not callee(call).isidentifier():
            continue
        returned, name = point.scope.signature(callee(call))[0], callee(call)
        if not returned or not brief.code.definitions(name, point.function.source.file):
            continue
        tests = {
            "int": [f"{text(call)} < 0", f"{text(call)} != 0", f"!{text(call)}"],
            "enum": [f"{text(call)} != {success}" for success, _ in returned.enumerators[:2]],
            "bool": [f"!{text(call)}"],
            "pointer": [f"{text(call)} == NULL"],
        }
        for test in tests.get(returned.kind, []):
            for way in exits(point, "input")[:3]:
                piece = Piece(point.function, point.statement, "statement", block(f"if ({test})", *way.statements))
                requirement = f"a failure of {name} is passed up"
                yield candidate(point, "error", f"Check the result of {name}", requirement, 1.2 * way.prior, piece)
