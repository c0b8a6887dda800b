"""Pointers that outlive their memory."""

import re
from collections.abc import Iterator
from itertools import permutations

from workbench.code import flow
from workbench.code.edits import block, neutral
from workbench.code.syntax import text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import (
    EditContext,
    after,
    before,
    candidate,
    instead,
    members,
    nodes,
    of_kind,
    plain_statements,
    type_of,
)

USERS = 3  # of the statements on the failing stack, whose pointers are suspects
FREED_ARGUMENTS = 2  # the memory may come after its allocator
LARGEST_BUFFER = 1 << 16  # if the report gives no size


def forgotten_pointers(context: EditContext) -> Iterator[Candidate]:
    """After a free, clear the pointer, and any other in scope that held the same address."""
    for site in plain_statements(context.freeing):
        for freed in _freed(site):
            piece = after(site, f"{freed} = NULL;")
            claim = f"{freed} is null once it is freed"
            yield candidate(site, "lifetime", f"Clear {freed} once freed", claim, Rank.FOUNDED, piece)
            for alias in _aliases(context, site, freed):
                piece = before(site, block(f"if ({alias} == {freed})", f"{alias} = NULL;"))
                summary = f"Clear {alias} with its target"
                yield candidate(site, "lifetime", summary, f"{alias} does not dangle", Rank.FOUNDED, piece)


def dangling_pointers(context: EditContext) -> Iterator[Candidate]:
    """A field or global through which the memory was used is cleared where its owner lets go of it."""
    used: set[str] = set()
    for user in context.on(context.failure.frames)[:USERS]:
        used.update(map(flow.last_name, flow.mentioned(user.statement)))
    for site in plain_statements(context.freeing):
        null = "nullptr" if b"nullptr" in site.function.source.data else "NULL"
        for name in of_kind(site, "pointer", _lasting(site)):
            if flow.last_name(name) in used:
                piece = before(site, f"{name} = {null};")
                yield candidate(site, "lifetime", f"Clear {name}", f"{name} does not dangle", Rank.FOUNDED, piece)


def rebased_pointers(context: EditContext) -> Iterator[Candidate]:
    """A pointer into a buffer follows it when it is reallocated."""
    if not context.reallocates(context.failure.freed_at):
        return
    access = context.failure.access
    size = (access and access.object_size) or LARGEST_BUFFER
    for site in context.freeing:
        values = context.values(site)
        pointers = filter(values.get, of_kind(site, "pointer", list(values)))
        for inner, base in permutations(pointers, 2):
            if 0 <= values[inner] - values[base] <= size:
                yield from _rebased(context, site, inner, base)


def _freed(site: NativeSite) -> Iterator[str]:
    for call in nodes(site, "call_expression", "delete_expression"):
        if re.search(FREES, text(call)):
            yield from of_kind(site, "pointer", flow.variables([call])[:FREED_ARGUMENTS])


def _aliases(context: EditContext, site: NativeSite, freed: str) -> Iterator[str]:
    """The other pointers of the same type. An element of an array is left out, since its index may have moved on."""
    for name in of_kind(site, "pointer", [*members(site, list(site.scope.variables)), *context.values(site)]):
        is_apart = freed not in (name, flow.root(name)) and "[" not in name
        if is_apart and type_of(site, name).name == type_of(site, freed).name:
            yield name


def _lasting(site: NativeSite) -> list[str]:
    """What can be named at the site and outlives the function."""
    variables = site.scope.variables
    own = [name for name, variable in variables.items() if variable.role in ("member", "global")]
    return own + members(site, sorted(variables.keys() - {"this"}))


def _rebased(context: EditContext, site: NativeSite, inner: str, base: str) -> Iterator[Candidate]:
    """Around the statement that reallocates, or where the new address is later stored in `base`."""
    summary = f"Refresh {inner} after reallocation"
    claim = f"{inner} follows {base} when it moves"
    if site.statement.type != "declaration":
        offset = f"{flow.last_name(inner)}_offset"
        steps = block(
            "",
            f"size_t {offset} = {inner} - {base};",
            neutral(site.function, site.statement),
            f"{inner} = {base} + {offset};",
        )
        yield candidate(site, "lifetime", summary, claim, Rank.FOUNDED, instead(site, steps.lstrip()))
    for later in context.within(site.function):
        for write in flow.writes(nodes(later, "assignment_expression")):
            if later.number > site.number and write.target == base and (moved := flow.path(write.value)):
                piece = before(later, f"{inner} = {moved} + ({inner} - {base});")
                yield candidate(later, "lifetime", summary, claim, Rank.FOUNDED, piece)
