"""An engineer's edit as a pattern, and that pattern as patches in other code."""

import contextlib
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow, layout
from workbench.code.modules import Module, Routine
from workbench.code.patterns import fillings, generalised, matched
from workbench.code.syntax import SIMPLE, children, condition, text
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext, candidate
from workbench.skills.effect import Rewrite

PRIOR = 0.65  # below what high confidence needs: a skill moves a patch up the list, and adds no trust
FREE_NAMES = 6


def rewrite_of(old: Module, new: Module) -> Rewrite | None:
    """None unless the edit is at one spot of one function."""
    pairs = zip(old.routines, new.routines, strict=False) if len(old.routines) == len(new.routines) else ()
    changed = [(before, after) for before, after in pairs if text(before.body) != text(after.body)]
    if not changed or not (found := _difference(changed[-1][0].body, changed[-1][1], changed[-1][1].body)):
        return None
    return Rewrite(*generalised(found.find, found.write, changed[-1][0].locals), found.how)


def rewritten(context: EditContext, rewrite: Rewrite) -> Iterator[Candidate]:
    for site in (one for one in context.sites if one.number in context.crash):
        routine, statement = site.function, site.statement
        node = condition(statement) if rewrite.how == "expression" else statement
        if node is None or (bound := matched(rewrite.find, _head(statement))) is None:
            continue
        names = [one for one in site.reads if flow.root(one) == one][:FREE_NAMES]
        place = {"before": layout.before, "expression": layout.replaced}.get(rewrite.how, layout.rewritten)
        for code in fillings(rewrite.write, bound, names):
            line = " ".join(code.split())
            with contextlib.suppress(ValueError):
                piece = place(
                    routine, node, f"{layout.neutral(routine, node)}\n{code}" if rewrite.how == "after" else code
                )
                yield candidate("pattern", f"Write {line}", f"it has {line}", PRIOR, piece)


def _head(statement: Node) -> str:
    return text(statement if statement.type in SIMPLE else condition(statement))


def _difference(old: Node, routine: Routine, new: Node) -> Rewrite | None:
    ours, theirs = children(old), children(new)
    while ours and theirs and text(ours[0]) == text(theirs[0]):
        ours, theirs = ours[1:], theirs[1:]
    following = ours[:1]
    while ours and theirs and text(ours[-1]) == text(theirs[-1]):
        ours, theirs = ours[:-1], theirs[:-1]
    if len(ours) == len(theirs) == 1 and ours[0].type == theirs[0].type and ours[0].type not in SIMPLE:
        if text(condition(ours[0])) != text(condition(theirs[0])):
            return Rewrite(_head(ours[0]), _head(theirs[0]), "expression")
        return _difference(ours[0], routine, theirs[0])
    added = "\n".join(layout.neutral(routine, one) for one in theirs)
    if len(ours) == 1 and ours[0].type in SIMPLE:
        return Rewrite(text(ours[0]), added, "statement")
    if ours or not theirs or not children(old):
        return None
    return (
        Rewrite(_head(following[0]), added, "before")
        if following
        else Rewrite(_head(children(old)[-1]), added, "after")
    )
