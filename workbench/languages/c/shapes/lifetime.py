"""Pointers that outlive their memory."""

import re
from collections.abc import Iterator

from workbench.code import flow
from workbench.code.edits import Piece, block, neutral
from workbench.code.syntax import arguments, bare, callee, text
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import Point
from workbench.languages.c.shapes.brief import Brief, candidate, nodes
from workbench.languages.candidate import Candidate


def forgotten_pointers(brief: Brief) -> Iterator[Candidate]:
    """After a free, clear the pointer, and any other in scope that held the same address."""
    for point in brief.on(brief.failure.freed_at):
        function, statement, values = point.function, point.statement, brief.values(point)
        calls = nodes(point, "call_expression", "delete_expression") if statement.type == "expression_statement" else []
        for freed in (name for call in calls if re.search(FREES, text(call)) for name in flow.variables([call])[:2]):
            if point.scope.kind(freed) != "pointer":
                continue
            piece = Piece(function, statement, "after", f"{freed} = NULL;")
            yield candidate(
                point, "lifetime", f"Clear {freed} once freed", f"{freed} is null once it is freed", 1.1, piece
            )
            holders = [field for name in point.scope.variables for field in point.scope.fields(name)] + list(values)
            kind = point.scope.type(freed)
            for alias in dict.fromkeys(holders):
                other = point.scope.type(alias)
                if (
                    alias != freed
                    and kind
                    and other
                    and other.name == kind.name
                    and flow.root(alias) != freed
                    and "[" not in alias
                ):
                    piece = Piece(function, statement, "before", block(f"if ({alias} == {freed})", f"{alias} = NULL;"))
                    yield candidate(
                        point, "lifetime", f"Clear {alias} with its target", f"{alias} does not dangle", 1.05, piece
                    )


def dangling_pointers(brief: Brief) -> Iterator[Candidate]:
    """A field or global through which the memory was used is cleared where its owner lets go of it."""
    users = brief.on(brief.failure.frames)[:3] if brief.failure.freed_at else []
    used = {flow.last_name(name) for point in users for name in flow.mentioned(point.statement)}
    for point in brief.on(brief.failure.freed_at):
        scope = point.scope
        lasting = [name for name, variable in scope.variables.items() if variable.role in ("member", "global")]
        lasting += [field for name in scope.variables if name != "this" for field in scope.fields(name)]
        for name in lasting if point.statement.type == "expression_statement" else ():
            if flow.last_name(name) in used and scope.kind(name) == "pointer":
                null = "nullptr" if b"nullptr" in point.function.source.data else "NULL"
                piece = Piece(point.function, point.statement, "before", f"{name} = {null};")
                yield candidate(point, "lifetime", f"Clear {name}", f"{name} does not dangle", 0.9, piece)


def rebased_pointers(brief: Brief) -> Iterator[Candidate]:
    """A pointer into a buffer follows it when it is reallocated."""
    if not any(
        "realloc" in frame.function or "realloc" in frame.module for frame in brief.failure.freed_at
    ) and not any("realloc" in text(point.statement) for point in brief.on(brief.failure.freed_at)):
        return
    size = brief.failure.access.object_size if brief.failure.access else None
    for point in brief.on(brief.failure.freed_at):
        addresses = {
            name: value for name, value in brief.values(point).items() if value and point.scope.kind(name) == "pointer"
        }
        for inner, base in ((a, b) for a in addresses for b in addresses if a != b):
            if 0 <= addresses[inner] - addresses[base] <= (size or 1 << 16) and point.statement.type != "declaration":
                yield from _rebased(brief, point, inner, base)


def _rebased(brief: Brief, point: Point, inner: str, base: str) -> Iterator[Candidate]:
    function, offset = point.function, f"{flow.last_name(inner)}_offset"
    summary, requirement = f"Refresh {inner} after reallocation", f"{inner} follows {base} when it moves"
    steps = [
        f"size_t {offset} = {inner} - {base};",
        neutral(function, point.statement),
        f"{inner} = {base} + {offset};",
    ]
    yield candidate(
        point,
        "lifetime",
        summary,
        requirement,
        1.0,
        Piece(function, point.statement, "statement", block("", *steps).lstrip()),
    )
    for later in (one for one in brief.points if one.function is function and one.number > point.number):
        for write in flow.writes(nodes(later, "assignment_expression")):
            if write.target == base and (moved := flow.path(write.value)):
                piece = Piece(function, later.statement, "before", f"{inner} = {moved} + ({inner} - {base});")
                yield candidate(later, "lifetime", summary, requirement, 0.9, piece)


def unshared_copies(brief: Brief) -> Iterator[Candidate]:
    """A struct copied whole shares its pointers until each is replaced, so clean-up in between frees the original's."""
    for point in brief.points if brief.failure.freed_at else ():
        calls = [arguments(call) for call in nodes(point, "call_expression") if callee(call) in ("memcpy", "memmove")]
        copies = [text(bare(given[0])).lstrip("&") for given in calls if given and "sizeof" in text(given[-1])]
        copies += [
            write.target.lstrip("*")
            for write in flow.writes([point.statement])
            if point.scope.kind(write.target) == "struct"
        ]
        for copy in copies if point.statement.type == "expression_statement" else ():
            later = (
                one.target for one in flow.writes_in(point.function) if one.node.start_byte > point.statement.end_byte
            )
            fields = [
                one
                for one in dict.fromkeys(later)
                if one.startswith((f"{copy}->", f"{copy}.")) and point.scope.kind(one) == "pointer"
            ]
            if fields:
                piece = Piece(point.function, point.statement, "after", "\n".join(f"{one} = NULL;" for one in fields))
                yield candidate(
                    point,
                    "lifetime",
                    "Unshare the copy's pointers",
                    f"{copy} owns every pointer that it holds",
                    1.3,
                    piece,
                )
