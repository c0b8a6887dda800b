"""Pass up an error that a call reports and its caller drops."""

from collections.abc import Iterator

from workbench.code.edits import Piece, block
from workbench.code.syntax import bare, callee, children, text
from workbench.experiment.candidate import Candidate
from workbench.propose.native.context import EditContext, candidate
from workbench.propose.native.exits import exits


def checked_calls(context: EditContext) -> Iterator[Candidate]:
    for site in context.sites:
        call = bare(children(site.statement)[0]) if site.statement.type == "expression_statement" else None
        if not call or call.type != "call_expression" or not callee(call).isidentifier():
            continue
        returned, name = site.scope.signature(callee(call))[0], callee(call)
        if not returned or not context.code.definitions(name, site.function.source.file):
            continue
        tests = {
            "int": [f"{text(call)} < 0", f"{text(call)} != 0", f"!{text(call)}"],
            "enum": [f"{text(call)} != {success}" for success, _ in returned.enumerators[:2]],
            "bool": [f"!{text(call)}"],
            "pointer": [f"{text(call)} == NULL"],
        }
        for test in tests.get(returned.kind, []):
            for way in exits(site, "input")[:3]:
                piece = Piece(site.function, site.statement, "statement", block(f"if ({test})", *way.statements))
                requirement = f"a failure of {name} is passed up"
                yield candidate(site, "error", f"Check the result of {name}", requirement, 1.2 * way.prior, piece)
