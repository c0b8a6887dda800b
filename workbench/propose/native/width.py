"""Do the arithmetic in a type that can hold it."""

from collections.abc import Iterator

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import bracketed, declared_name, index_of, operator, part, text
from workbench.experiment.candidate import Candidate
from workbench.propose.native.context import EditContext, candidate, critical, nodes

DECLARATIONS = 4  # each needs a build of its own


def wider_operands(context: EditContext) -> Iterator[Candidate]:
    for site in context.sites:
        names = set(critical(site, 0.5))
        for node in nodes(site, "binary_expression"):
            left, result = part(node, "left"), site.scope.type(text(node))
            narrow = result and result.kind == "int" and result.size == 4 and names & set(flow.variables([node]))
            if left and result and narrow and operator(node) in ("*", "+", "<<") and operator(left) not in ("*", "+"):
                wider = (
                    ("long long", "unsigned") if result.signed and context.is_about("integer", "shift") else ("size_t",)
                )
                for rank, name in enumerate(wider if operator(node) != "<<" else wider[::-1]):
                    piece = Piece(site.function, left, "expression", f"({name}){bracketed(text(left))}")
                    requirement = f"{text(node)} is computed as {name}"
                    yield candidate(
                        site, "type", f"Compute {text(node)} as {name}", requirement, 0.95 * 0.6**rank, piece
                    )
        for index in map(index_of, nodes(site, "subscript_expression")):
            found = site.scope.type(text(index))
            if index and found and found.size == 1 and found.signed:
                piece = Piece(site.function, index, "expression", f"(unsigned char){bracketed(text(index))}")
                yield candidate(
                    site, "type", "Index by an unsigned char", f"{text(index)} is never negative", 1.3, piece
                )


def wider_variables(context: EditContext) -> Iterator[Candidate]:
    """A critical variable that is declared narrower than what is put into it, or that overflows."""
    found = []
    for site in {site.function: site for site in context.sites}.values():
        function = site.function
        wanted = {name for one in context.sites if one.function is function for name in critical(one, 0.6)}
        for declaration in (one for one in function.statements if one.type == "declaration"):
            names = [text(declared_name(one)) for one in declaration.children_by_field_name("declarator")]
            name, spelled = next((one for one in names if one in wanted), ""), part(declaration, "type")
            held = site.scope.type(name) if name else None
            if not (held and spelled and held.kind == "int" and held.size < 8):
                continue
            values = [write.value for write in flow.writes_in(function) if write.target == name]
            sources = [kind for one in values if (kind := site.scope.type(text(one))) and flow.variables([one])]
            if context.is_about("integer") or held.size < 4 or any(kind.size > held.size for kind in sources):
                wider = (
                    "long long"
                    if held.signed and context.is_about("integer")
                    else "int"
                    if held.signed and held.size < 4
                    else "size_t"
                )
                piece = Piece(function, spelled, "text", wider)
                found.append(
                    candidate(site, "type", f"Widen {name} to {wider}", f"{name} can hold its value", 0.9, piece)
                )
    yield from sorted(found, key=lambda one: one.order)[:DECLARATIONS]
