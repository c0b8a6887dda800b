"""Pointers that outlive their memory."""

import re
from collections.abc import Iterator

from workbench.code import flow
from workbench.code.edits import Piece, block, neutral
from workbench.code.syntax import text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, nodes


def forgotten_pointers(context: EditContext) -> Iterator[Candidate]:
    """After a free, clear the pointer, and any other in scope that held the same address."""
    for site in context.on(context.failure.freed_at):
        function, statement, values = site.function, site.statement, context.values(site)
        calls = nodes(site, "call_expression", "delete_expression") if statement.type == "expression_statement" else []
        for freed in (name for call in calls if re.search(FREES, text(call)) for name in flow.variables([call])[:2]):
            if site.scope.kind(freed) != "pointer":
                continue
            piece = Piece(function, statement, "after", f"{freed} = NULL;")
            yield candidate(
                site, "lifetime", f"Clear {freed} once freed", f"{freed} is null once it is freed", 1.1, piece
            )
            holders = [field for name in site.scope.variables for field in site.scope.fields(name)] + list(values)
            kind = site.scope.type(freed)
            for alias in dict.fromkeys(holders):
                other = site.scope.type(alias)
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
                        site, "lifetime", f"Clear {alias} with its target", f"{alias} does not dangle", 1.05, piece
                    )


def dangling_pointers(context: EditContext) -> Iterator[Candidate]:
    """A field or global through which the memory was used is cleared where its owner lets go of it."""
    users = context.on(context.failure.frames)[:3] if context.failure.freed_at else []
    used = {flow.last_name(name) for site in users for name in flow.mentioned(site.statement)}
    for site in context.on(context.failure.freed_at):
        scope = site.scope
        lasting = [name for name, variable in scope.variables.items() if variable.role in ("member", "global")]
        lasting += [field for name in scope.variables if name != "this" for field in scope.fields(name)]
        for name in lasting if site.statement.type == "expression_statement" else ():
            if flow.last_name(name) in used and scope.kind(name) == "pointer":
                null = "nullptr" if b"nullptr" in site.function.source.data else "NULL"
                piece = Piece(site.function, site.statement, "before", f"{name} = {null};")
                yield candidate(site, "lifetime", f"Clear {name}", f"{name} does not dangle", 0.9, piece)


def rebased_pointers(context: EditContext) -> Iterator[Candidate]:
    """A pointer into a buffer follows it when it is reallocated."""
    if not any(
        "realloc" in frame.function or "realloc" in frame.module for frame in context.failure.freed_at
    ) and not any("realloc" in text(site.statement) for site in context.on(context.failure.freed_at)):
        return
    size = context.failure.access.object_size if context.failure.access else None
    for site in context.on(context.failure.freed_at):
        addresses = {
            name: value for name, value in context.values(site).items() if value and site.scope.kind(name) == "pointer"
        }
        for inner, base in ((a, b) for a in addresses for b in addresses if a != b):
            if 0 <= addresses[inner] - addresses[base] <= (size or 1 << 16) and site.statement.type != "declaration":
                yield from _rebased(context, site, inner, base)


def _rebased(context: EditContext, site: NativeSite, inner: str, base: str) -> Iterator[Candidate]:
    function, offset = site.function, f"{flow.last_name(inner)}_offset"
    summary, requirement = f"Refresh {inner} after reallocation", f"{inner} follows {base} when it moves"
    steps = [
        f"size_t {offset} = {inner} - {base};",
        neutral(function, site.statement),
        f"{inner} = {base} + {offset};",
    ]
    yield candidate(
        site,
        "lifetime",
        summary,
        requirement,
        1.0,
        Piece(function, site.statement, "statement", block("", *steps).lstrip()),
    )
    for later in (one for one in context.sites if one.function is function and one.number > site.number):
        for write in flow.writes(nodes(later, "assignment_expression")):
            if write.target == base and (moved := flow.path(write.value)):
                piece = Piece(function, later.statement, "before", f"{inner} = {moved} + ({inner} - {base});")
                yield candidate(later, "lifetime", summary, requirement, 0.9, piece)
