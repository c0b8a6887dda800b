"""Give a buffer the size that its use needs."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import arguments, bracketed, callee, declared_name, part, text, walk
from workbench.languages.c.hazards import ALLOCATES
from workbench.languages.c.probes import Point
from workbench.languages.c.shapes.brief import Brief, candidate, critical, nodes
from workbench.languages.candidate import Candidate


def allocations(brief: Brief) -> Iterator[Candidate]:
    """Only a size that depends on the input is corrected: a larger constant just moves the failure.

    Nor does room mend a read, which would go on to read what nobody wrote.
    """
    writing = brief.is_about("heap-buffer") and brief.failure.access is not None and brief.failure.access.write
    for point in brief.on(brief.failure.allocated_at) if writing else ():
        for size in _sizes(point):
            for new, prior in _larger(point, size):
                piece = Piece(point.function, size, "expression", new)
                yield candidate(point, "size", f"Allocate {new}", f"the buffer has room for {new}", prior, piece)
        for earlier in (one for one in brief.points if one.function is point.function and one.number < point.number):
            names = flow.origins(point.function, point.statement, flow.variables(_sizes(point)))
            for write in flow.writes(nodes(earlier, "assignment_expression", "init_declarator")):
                for new, prior in _larger(point, write.value) if write.target in names and write.value else ():
                    assert write.value
                    piece = Piece(point.function, write.value, "expression", new)
                    yield candidate(earlier, "size", f"Count {new}", f"{write.target} counts {new}", 0.9 * prior, piece)


def arrays(brief: Brief) -> Iterator[Candidate]:
    """An array that is one short, as when it has no room for the terminator."""
    access = brief.failure.access
    if not access or access.offset is None or access.offset != access.object_size or not access.write:
        return
    for point in {point.function: point for point in reversed(brief.points)}.values():
        for declarator in walk(point.function.body, "array_declarator"):
            if text(declared_name(declarator)) == access.object_name and (size := part(declarator, "size")):
                new = str(int(text(size)) + 1) if text(size).isdigit() else f"{text(size)} + 1"
                requirement = f"{access.object_name} has room for {new} elements"
                yield candidate(
                    point,
                    "size",
                    f"Enlarge {access.object_name}",
                    requirement,
                    0.5,
                    Piece(point.function, size, "text", new),
                )


def _sizes(point: Point) -> list[Node]:
    calls = (
        call for call in nodes(point, "call_expression") if re.search(f"{ALLOCATES}|resize|reserve|grow", callee(call))
    )
    given = [one for call in calls for one in arguments(call) if point.scope.kind(text(one)) in ("int", "")]
    return given + [length for one in nodes(point, "new_declarator") if (length := part(one, "length"))]


def _larger(point: Point, size: Node) -> Iterator[tuple[str, float]]:
    old = text(size)
    target = next(
        (write.target for write in flow.writes([point.statement]) if point.scope.kind(write.target) == "pointer"), ""
    )
    if size.type == "sizeof_expression" and target:
        yield f"sizeof(*{target})", 1.15
    if not flow.variables([size]):
        return
    term = bracketed(old, r"[-+*/]")
    yield from ((f"{term} + {extra}", prior) for extra, prior in ((1, 1.15), (2, 0.9), (3, 0.6), (4, 0.6), (8, 0.4)))
    if target and "sizeof" not in old:
        yield f"{bracketed(old, '[*]')} * sizeof(*{target})", 1.1
    for factor in (one for one in walk(size, "binary_expression") if text(part(one, "operator")) in "*/"):
        left, right = text(part(factor, "left")), text(part(factor, "right"))
        if text(part(factor, "operator")) == "/":
            yield old.replace(text(factor), f"({left} + {right} - 1) / {right}"), 1.15
        elif flow.variables_in(left):
            yield old.replace(text(factor), f"({left} + 1) * {right}"), 1.12
        if right.isdigit():
            yield old.replace(text(factor), f"{left} {text(part(factor, 'operator'))} {int(right) + 1}"), 0.7
    yield from ((f"{bracketed(old, '[*]')} * {factor} + 1", 0.5 / factor) for factor in (2, 3, 4, 6))
    for name in [one for one in critical(point, 0.3) if point.scope.kind(one) == "int" and one not in old][:4]:
        yield f"{term} + {name}", 0.6
