"""Hold a value within its bounds, instead of giving up."""

from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, block
from workbench.code.syntax import arguments, bare, bracketed, callee, expression, negated, operator, part, text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.hazards import SIZED
from workbench.propose.native.context import EditContext, candidate, nodes
from workbench.propose.native.guard import located
from workbench.propose.ranks import rank_of


def clamps(context: EditContext) -> Iterator[Candidate]:
    for spec, site in located(context):
        parts = _conjuncts(expression(spec.condition))
        options = [list(_solutions(one)) for one in parts]
        for name, _ in options[0] if all(options) else ():
            limits = [dict(found).get(name) for found in options]
            if site.scope.kind(name) in ("int", "enum") and all(limits):
                checks = [
                    block(f"if ({negated(text(one))})", f"{name} = {limit};")
                    for one, limit in zip(parts, limits, strict=True)
                ]
                piece = Piece(site.function, site.statement, "before", "\n".join(checks))
                summary = f"Clamp {name} in {site.function.name}"
                prior = 0.1 if spec.proposer == "engineer" and spec.scope != "statement" else 0.62
                yield Candidate(
                    (piece,), "clamp", summary, rank_of(spec.score * prior), replace(spec, scope="statement")
                )


def bounded_calls(context: EditContext) -> Iterator[Candidate]:
    """A library call that writes is told the room that there is."""
    site = context.firing
    for call in nodes(site, "call_expression") if site else ():
        assert site
        name, given = callee(call), [text(one) for one in arguments(call)]
        if not given:
            continue
        sizes = [f"sizeof({given[0]})"] if site.scope.kind(given[0]) == "array" else []
        sizes += [one.expression for one in site.probes if one.kind == "number" and "size" in one.expression.lower()][
            :2
        ]
        for rank, room in enumerate(sizes):
            forms = {
                "sprintf": f"snprintf({given[0]}, {room}, {', '.join(given[1:])})",
                "vsprintf": f"vsnprintf({given[0]}, {room}, {', '.join(given[1:])})",
                "strcpy": f'snprintf({given[0]}, {room}, "%s", {given[-1]})',
                "strcat": f"strncat({given[0]}, {given[-1]}, {room} - strlen({given[0]}) - 1)",
            }
            pieces = [Piece(site.function, call, "expression", forms[name])] if name in forms else []
            if name in SIZED and len(given) > SIZED[name][1] and not flow.variables_in(given[SIZED[name][1]]):
                length = arguments(call)[SIZED[name][1]]
                pieces += [Piece(site.function, length, "expression", new) for new in (room, f"{room} - 1")]
            for piece in pieces:
                yield candidate(
                    site, "clamp", f"Bound the {name}", f"{name} stays within {room}", 0.9 * 0.6**rank, piece
                )


def _conjuncts(node: Node | None) -> list[Node]:
    node = bare(node)
    if operator(node) == "&&":
        return _conjuncts(part(node, "left")) + _conjuncts(part(node, "right"))
    return [node] if node else []


def _solutions(comparison: Node) -> Iterator[tuple[str, str]]:
    """Each variable that the comparison bounds, with the nearest value that it allows."""
    symbol, left, right = operator(comparison), bare(part(comparison, "left")), text(part(comparison, "right"))
    if symbol not in ("<", "<=", ">", ">="):
        return
    step = {"<": -1, ">": 1}.get(symbol, 0)
    limit = str(int(right) + step) if right.isdigit() else right + {-1: " - 1", 0: "", 1: " + 1"}[step]
    if name := flow.path(left):
        yield name, limit
    elif operator(left) == "+":
        for one, other in (("right", "left"), ("left", "right")):
            if name := flow.path(part(left, one)):
                yield name, f"{limit} - {bracketed(text(part(left, other)))}"
