"""An engineer's edit as a pattern, and that pattern as patches in other Python, JavaScript, Go or Java code."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from workbench.code import flow, layout
from workbench.code.edits import Piece
from workbench.code.modules import Module, Routine
from workbench.code.patterns import fillings, generalised
from workbench.code.syntax import text
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext, candidate, has_room
from workbench.propose.rewrites import FREE_NAMES, RANK, difference, match_at
from workbench.skills.effect import Rewrite


def rewrite_of(old: Module, new: Module) -> Rewrite | None:
    """None unless the edit is at one spot of one function."""
    pairs = zip(old.routines, new.routines, strict=False)
    changed = [(before, after) for before, after in pairs if text(before.body) != text(after.body)]
    if not changed or len(old.routines) != len(new.routines):
        return None
    before, after = changed[-1]  # the innermost: those around it change with it
    found = difference(before.body, after.body, partial(layout.neutral, after))
    if found is None:
        return None
    return Rewrite(*generalised(found.find, found.write, before.locals), found.how)


def rewritten(context: EditContext, rewrite: Rewrite) -> Iterator[Candidate]:
    for site in context.hit:
        found = match_at(site.statement, rewrite)
        if found is None or not (rewrite.how == "expression" or has_room(site.function, site.statement)):
            continue
        node, bound = found
        names = [name for name in site.reads if flow.root(name) == name]
        for code in fillings(rewrite.write, bound, names[:FREE_NAMES]):
            line = " ".join(code.split())
            piece = _piece(site.function, node, rewrite.how, code)
            yield candidate("pattern", f"Write {line}", f"it has {line}", RANK, piece)


def _piece(routine: Routine, node: Node, how: str, code: str) -> Piece:
    if how == "after":
        return layout.rewritten(routine, node, f"{layout.neutral(routine, node)}\n{code}")
    placing = {"before": layout.before, "expression": layout.replaced}.get(how, layout.rewritten)
    return placing(routine, node, code)
