"""An engineer's edit as a pattern, and that pattern as patches in other C or C++ code."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, neutral
from workbench.code.index import Code
from workbench.code.patterns import fillings, generalised
from workbench.code.source import Function, Source
from workbench.code.syntax import callee, text, walk
from workbench.experiment.candidate import Candidate
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, critical
from workbench.propose.native.exits import exits
from workbench.propose.reasons import suggested
from workbench.propose.rewrites import FREE_NAMES, RANK, difference, match_at
from workbench.skills.effect import Rewrite

_EXIT = re.compile(r"\b(?:return\b[^;]*|goto \w+);")
_VERBS = {"before": "Add", "after": "Add", "statement": "Write", "expression": "Write"}


def rewrite_of(code: Code, old: Source, new: Source) -> Rewrite | None:
    """None unless the edit is at one spot of one function."""
    changed = list(_changed_functions(old, new))
    if len(changed) != 1:
        return None
    before, after = changed[0]
    found = difference(before.body, after.body, partial(_braced, after))
    if found is None:
        return None
    write = found.write if _EXIT.search(found.find) else _EXIT.sub("$exit", found.write)
    return Rewrite(*generalised(found.find, write, _own_names(code, before, found.find)), found.how)


def rewritten(context: EditContext, rewrite: Rewrite) -> Iterator[Candidate]:
    for site in context.sites:
        found = match_at(site.statement, rewrite)
        if found is None:
            continue
        node, bound = found
        for filled in fillings(rewrite.write, bound, critical(site, 0)[:FREE_NAMES]):
            for code in _with_exits(site, filled):
                line = " ".join(code.split())
                piece = _piece(site, node, rewrite, code)
                yield suggested(site.place, "pattern", f"{_VERBS[rewrite.how]} {line}", f"it has {line}", RANK, [piece])


def _changed_functions(old: Source, new: Source) -> Iterator[tuple[Function, Function]]:
    patched = {function.name: function for function in new.functions}
    for before in old.functions:
        after = patched.get(before.name, before)
        if text(before.body) != text(after.body):
            yield before, after


def _own_names(code: Code, function: Function, found: str) -> set[str]:
    """The names that another program would not have: variables, the tree's functions, and its constants."""
    variables = function.locals | set(map(flow.root, flow.variables_used(function)))
    calls = {name for name in map(callee, function.calls) if code.definitions(name, function.source.file)}
    constants = set(filter(flow.is_constant, re.findall(r"\w+", found))) - {"NULL"}
    return variables | calls | constants


def _braced(function: Function, statement: Node) -> str:
    """An exit in another function may be several statements."""
    return re.sub(rf"\)\s+({_EXIT.pattern})$", r") {\n\t\1\n}", neutral(function, statement))


def _with_exits(site: NativeSite, code: str) -> list[str]:
    """The code with each way out of the function in place of `$exit`."""
    hole = re.search(r"(\t*)\$exit", code)
    if hole is None:
        return [code]
    ways = [way for way in exits(site, "input") if way.scope == "function"]
    return [code.replace("$exit", way.code.replace("\n", f"\n{hole[1]}")) for way in ways]


def _piece(site: NativeSite, node: Node, rewrite: Rewrite, code: str) -> Piece:
    """A declaration cannot be switched at run time, since a switch would end its scope."""
    if rewrite.how == "statement" and any(walk(node, "init_declarator")):
        return Piece(site.function, node, "text", code)
    return Piece(site.function, node, rewrite.how, code)
