"""Free what is about to be lost, with the project's own function for its type."""

import re
from collections.abc import Iterator

from workbench.code import flow
from workbench.code.edits import Piece, block
from workbench.code.source import Function
from workbench.code.syntax import JUMPS, callee, text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, nodes
from workbench.runtime.debugger.scope import Type

HELD_PER_SITE = 24


def added_frees(context: EditContext) -> Iterator[Candidate]:
    for site in (one for one in context.all_sites if not one.at_end) if context.is_about("memory-leak") else ():
        statement = site.statement
        replaced = [
            write.target
            for write in flow.writes([statement])
            if write.plain and statement.type == "expression_statement"
        ]
        frees = [call for call in nodes(site, "call_expression") if re.search(FREES, callee(call))]
        held = [name for name in replaced if site.scope.kind(name) == "pointer"]
        if statement.type in JUMPS:
            held += [name for name, variable in site.scope.variables.items() if variable.role != "global"]
        elif frees and statement.type == "expression_statement":
            held += [field for name in flow.variables(frees) for field in site.scope.fields(name)]
        held += [field for name in held if site.scope.kind(name) == "struct" for field in site.scope.fields(name)]
        for name in list(dict.fromkeys(held))[:HELD_PER_SITE]:
            for code, prior in _releases(site, name):
                piece = Piece(site.function, statement, "before", code)
                yield candidate(site, "lifetime", f"Free {name}", f"{name} is freed before it is lost", prior, piece)


def _releases(site: NativeSite, name: str) -> Iterator[tuple[str, float]]:
    held = site.scope.type(name)
    if held and held.kind == "struct":
        yield from ((f"{one}(&{name});", 1.1) for one in _destructors(site, held))
    if not held or held.kind != "pointer" or not (target := site.scope.target(held)) or target.kind == "function":
        return
    for destructor in _destructors(site, target):
        yield f"{destructor}({name});", 1.1
        yield block(f"if ({name} != NULL)", f"{destructor}({name});"), 1.05
    for plain in _plain_frees(site.function):
        yield f"{plain}({name});", 1.0
    if site.function.source.cpp:
        yield from ((f"delete {name};", 1.0), (f"delete[] {name};", 1.0))
    yield from ((block(f"while ({name} != NULL)", step), 1.0) for step in _pops(site, name))


def _known(function: Function) -> list[str]:
    """The functions that this file defines or calls."""
    defined = function.source.functions
    return list(
        dict.fromkeys([*(one.short_name for one in defined), *(callee(call) for one in defined for call in one.calls)])
    )


def _destructors(site: NativeSite, target: Type) -> list[str]:
    names = (name for name in _known(site.function) if re.search(FREES, name) and name.isidentifier())
    return ["fclose"] if "FILE" in target.name else [name for name in names if _takes(site, name, target)]


def _plain_frees(function: Function) -> list[str]:
    return [name for name in _known(function) if re.fullmatch(r"(?i)\w{0,6}free", name)][:2] or ["free"]


def _takes(site: NativeSite, name: str, target: Type) -> bool:
    parameters = site.scope.signature(name)[1]
    taken = site.scope.target(parameters[0]) if len(parameters) == 1 else None
    return (
        taken is not None
        and taken.kind == "struct"
        and [one for one, _ in taken.fields] == [one for one, _ in target.fields]
    )


def _pops(site: NativeSite, head: str) -> Iterator[str]:
    """For the head of a list: calls that unlink one element, with what they return freed in turn."""
    holder = flow.owner(head)
    found = site.scope.type(holder) if holder else None
    target, argument = (found, f"&{holder}") if found and found.kind == "struct" else (site.scope.target(found), holder)
    for function in site.function.source.functions if target else ():
        unlinks = any(flow.last_name(write.target) == flow.last_name(head) for write in flow.writes_in(function))
        if unlinks and target and re.search(FREES, text(function.body)) and _takes(site, function.short_name, target):
            call = f"{function.short_name}({argument})"
            element = site.scope.target(site.scope.signature(function.short_name)[0])
            yield from (f"{destructor}({call});" for destructor in (_destructors(site, element) if element else ()))
            yield f"{call};"
