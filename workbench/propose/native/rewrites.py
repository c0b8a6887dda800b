"""An engineer's edit as a pattern, and that pattern as patches in other code."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, neutral
from workbench.code.index import Code
from workbench.code.patterns import fillings, generalised, matched
from workbench.code.source import Function, Source
from workbench.code.syntax import BLOCKS, SIMPLE, callee, children, condition, declared_name, text, walk
from workbench.experiment.candidate import Candidate
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, critical
from workbench.propose.native.exits import exits
from workbench.skills.effect import Rewrite

PRIOR = 0.65  # below what high confidence needs: a skill moves a patch up the list, and adds no trust
FREE_NAMES = 6
_EXIT = re.compile(r"\b(?:return\b[^;]*|goto \w+);")


def rewrite_of(code: Code, old: Source, new: Source) -> Rewrite | None:
    """None unless the edit is at one spot of one function."""
    patched = {one.name: one for one in new.functions}
    changed = [one for one in old.functions if one.name in patched and text(one.body) != text(patched[one.name].body)]
    if len(changed) != 1:
        return None
    before, after = changed[0], patched[changed[0].name]
    if not (found := _difference(before.body, after, after.body)):
        return None
    write = found.write if _EXIT.search(found.find) else _EXIT.sub("$exit", found.write)
    own_calls = {name for call in before.calls if code.definitions(name := callee(call), old.file)}
    names = {flow.root(name) for name in flow.variables_used(before)} | before.locals | own_calls
    names |= {word for word in re.findall(r"\w+", found.find) if flow.is_constant(word) and word != "NULL"}
    return Rewrite(*generalised(found.find, write, names), found.how)


def rewritten(context: EditContext, rewrite: Rewrite) -> Iterator[Candidate]:
    for site in context.sites:
        node = condition(site.statement) if rewrite.how == "expression" else site.statement
        if node is None or (bound := matched(rewrite.find, _head(site.statement))) is None:
            continue
        for filled in fillings(rewrite.write, bound, critical(site, 0)[:FREE_NAMES]):
            for rank, new in enumerate(_with_exits(site, filled)):
                declares = rewrite.how == "statement" and any(map(declared_name, walk(node, "init_declarator")))
                piece = Piece(site.function, node, "text" if declares else rewrite.how, new)
                line = " ".join(new.split())
                verb = "Add" if rewrite.how in ("before", "after") else "Write"
                yield candidate(site, "pattern", f"{verb} {line}", f"it has {line}", PRIOR * 0.95**rank, piece)


def _with_exits(site: NativeSite, code: str) -> list[str]:
    if not (found := re.search(r"(\t*)\$exit", code)):
        return [code]
    ways = (one for one in exits(site, "input") if one.scope == "function")
    return [code.replace("$exit", f"\n{found[1]}".join(way.statements)) for way in ways]


def _head(statement: Node) -> str:
    return text(statement if statement.type in SIMPLE else condition(statement))


def _difference(old: Node, function: Function, new: Node) -> Rewrite | None:
    ours, theirs = children(old), children(new)
    while ours and theirs and text(ours[0]) == text(theirs[0]):
        ours, theirs = ours[1:], theirs[1:]
    start = len(children(old)) - len(ours)
    while ours and theirs and text(ours[-1]) == text(theirs[-1]):
        ours, theirs = ours[:-1], theirs[:-1]
    if len(ours) == len(theirs) == 1 and ours[0].type == theirs[0].type and ours[0].type not in SIMPLE:
        if text(condition(ours[0])) != text(condition(theirs[0])):
            return Rewrite(_head(ours[0]), _head(theirs[0]), "expression")
        return _difference(ours[0], function, theirs[0])
    added = "\n".join(_braced(function, one) for one in theirs)
    if len(ours) == 1 and ours[0].type in SIMPLE:
        return Rewrite(text(ours[0]), added, "statement")
    if ours or old.type not in BLOCKS or not (around := children(old)):
        return None
    if start < len(around):
        return Rewrite(_head(around[start]), added, "before")
    return Rewrite(_head(around[-1]), added, "after")


def _braced(function: Function, statement: Node) -> str:
    """An exit in another function may be several statements."""
    return re.sub(rf"\)\s+({_EXIT.pattern})$", r") {\n\t\1\n}", neutral(function, statement))
