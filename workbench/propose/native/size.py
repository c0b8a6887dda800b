"""Give a buffer the size that its use needs."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import arguments, bracketed, callee, declared_name, part, text, walk
from workbench.experiment.candidate import Candidate
from workbench.languages.c.hazards import ALLOCATES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, critical, nodes


def allocations(context: EditContext) -> Iterator[Candidate]:
    """Only a size that depends on the input is corrected: a larger constant just moves the failure.

    Nor does room mend a read, which would go on to read what nobody wrote.
    """
    writing = context.is_about("heap-buffer") and context.failure.access is not None and context.failure.access.write
    for site in context.on(context.failure.allocated_at) if writing else ():
        for size in _sizes(site):
            for new, prior in _larger(site, size):
                piece = Piece(site.function, size, "expression", new)
                yield candidate(site, "size", f"Allocate {new}", f"the buffer has room for {new}", prior, piece)
        for earlier in (one for one in context.sites if one.function is site.function and one.number < site.number):
            names = flow.origins(site.function, site.statement, flow.variables(_sizes(site)))
            for write in flow.writes(nodes(earlier, "assignment_expression", "init_declarator")):
                for new, prior in _larger(site, write.value) if write.target in names and write.value else ():
                    assert write.value
                    piece = Piece(site.function, write.value, "expression", new)
                    yield candidate(earlier, "size", f"Count {new}", f"{write.target} counts {new}", 0.9 * prior, piece)


def arrays(context: EditContext) -> Iterator[Candidate]:
    """An array that is one short, as when it has no room for the terminator."""
    access = context.failure.access
    if not access or access.offset is None or access.offset != access.object_size or not access.write:
        return
    for site in {site.function: site for site in reversed(context.sites)}.values():
        for declarator in walk(site.function.body, "array_declarator"):
            if text(declared_name(declarator)) == access.object_name and (size := part(declarator, "size")):
                new = str(int(text(size)) + 1) if text(size).isdigit() else f"{text(size)} + 1"
                requirement = f"{access.object_name} has room for {new} elements"
                yield candidate(
                    site,
                    "size",
                    f"Enlarge {access.object_name}",
                    requirement,
                    0.5,
                    Piece(site.function, size, "text", new),
                )


def _sizes(site: NativeSite) -> list[Node]:
    calls = (
        call for call in nodes(site, "call_expression") if re.search(f"{ALLOCATES}|resize|reserve|grow", callee(call))
    )
    given = [one for call in calls for one in arguments(call) if site.scope.kind(text(one)) in ("int", "")]
    return given + [length for one in nodes(site, "new_declarator") if (length := part(one, "length"))]


def _larger(site: NativeSite, size: Node) -> Iterator[tuple[str, float]]:
    old = text(size)
    target = next(
        (write.target for write in flow.writes([site.statement]) if site.scope.kind(write.target) == "pointer"), ""
    )
    if size.type == "sizeof_expression" and target:
        yield f"sizeof(*{target})", 1.15
    if not flow.variables([size]):
        return
    term = bracketed(old, r"[-+*/]")
    yield f"{term} + 1", 1.15
    if target and "sizeof" not in old:
        yield f"{bracketed(old, '[*]')} * sizeof(*{target})", 1.1
    for factor in (one for one in walk(size, "binary_expression") if text(part(one, "operator")) in "*/"):
        left, right = text(part(factor, "left")), text(part(factor, "right"))
        if text(part(factor, "operator")) == "/":
            yield old.replace(text(factor), f"({left} + {right} - 1) / {right}"), 1.15
        elif flow.variables_in(left):
            yield old.replace(text(factor), f"({left} + 1) * {right}"), 1.12
    for name in [one for one in critical(site, 0.3) if site.scope.kind(one) == "int" and one not in old][:4]:
        yield f"{term} + {name}", 0.6
