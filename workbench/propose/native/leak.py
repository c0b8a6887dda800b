"""Free what is about to be lost, with the project's own function for its type."""

import re
from collections.abc import Iterator
from functools import lru_cache

from workbench.code import flow
from workbench.code.edits import block
from workbench.code.source import Source
from workbench.code.syntax import JUMPS, callee
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, assigned, before, candidate, members, nodes, of_kind, type_of
from workbench.runtime.debugger.scope import Type

HELD_PER_SITE = 24
PLAIN_FREES = 2
_PLAIN_FREE = re.compile(r"(?i)\w{0,6}free")  # such as `xfree` or `g_free`
_DESTRUCTOR = re.compile(rf"\w*{FREES}\w*")


def added_frees(context: EditContext) -> Iterator[Candidate]:
    if not context.is_about("memory-leak"):
        return
    for site in context.statement_sites:
        names = _let_go(site)
        names += members(site, of_kind(site, "struct", names))
        for name in list(dict.fromkeys(names))[:HELD_PER_SITE]:
            for code in _releases(site, name):
                claim = f"{name} is freed before it is lost"
                yield candidate(site, "lifetime", f"Free {name}", claim, Rank.FOUNDED, before(site, code))


def _let_go(site: NativeSite) -> list[str]:
    """What a statement can lose: the variables that it jumps away from, overwrites, or frees the holder of."""
    statement = site.statement
    if statement.type in JUMPS:
        return [name for name, variable in site.scope.variables.items() if variable.role != "global"]
    if statement.type != "expression_statement":
        return []
    frees = [call for call in nodes(site, "call_expression") if re.search(FREES, callee(call))]
    return of_kind(site, "pointer", assigned(statement)) + members(site, flow.variables(frees))


def _releases(site: NativeSite, name: str) -> Iterator[str]:
    """The statements that could free what the name holds, the most specific first."""
    held = type_of(site, name)
    target = site.scope.target(held)
    if held.kind == "struct":
        for destructor in _destructors(site, held):
            yield f"{destructor}(&{name});"
    elif target and held.kind == "pointer" and target.kind != "function":
        yield from _pointer_releases(site, name, target)


def _pointer_releases(site: NativeSite, name: str, target: Type) -> Iterator[str]:
    source = site.function.source
    for destructor in _destructors(site, target):
        yield f"{destructor}({name});"
        yield block(f"if ({name} != NULL)", f"{destructor}({name});")
    plain = list(filter(_PLAIN_FREE.fullmatch, _known_functions(source)))
    for free in plain[:PLAIN_FREES] or ["free"]:
        yield f"{free}({name});"
    if source.cpp:
        yield f"delete {name};"
        yield f"delete[] {name};"


@lru_cache(maxsize=16)
def _known_functions(source: Source) -> list[str]:
    """The functions that a file defines or calls."""
    names = [function.short_name for function in source.functions]
    for function in source.functions:
        names += map(callee, function.calls)
    return list(dict.fromkeys(names))


def _destructors(site: NativeSite, target: Type) -> list[str]:
    if "FILE" in target.name:
        return ["fclose"]
    names = filter(_DESTRUCTOR.fullmatch, _known_functions(site.function.source))
    return [name for name in names if _takes(site, name, target)]


def _takes(site: NativeSite, function: str, target: Type) -> bool:
    """Whether its one parameter points to this struct. A typedef has another name, so the fields are compared."""
    _, parameters = site.scope.signature(function)
    if len(parameters) != 1 or not target.fields:
        return False
    taken = site.scope.target(parameters[0])
    return taken is not None and list(dict(taken.fields)) == list(dict(target.fields))
