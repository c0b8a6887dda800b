"""What turning an engineer's edit into a pattern, and finding that pattern again, has in common in any language."""

from collections.abc import Callable

from tree_sitter import Node

from workbench.code.patterns import Bindings, matched
from workbench.code.syntax import BLOCKS, SIMPLE, children, condition, text
from workbench.experiment.candidate import Rank
from workbench.skills.effect import Rewrite

RANK = Rank.LIKELY  # below what high confidence needs: a skill moves a patch up the list, and adds no trust
FREE_NAMES = 6  # that are tried in each hole which the match leaves open


def difference(old: Node, new: Node, spelled: Callable[[Node], str]) -> Rewrite | None:
    """The one spot at which two trees differ, or None. `spelled` gives the text of a new statement."""
    before = children(old)
    after = children(new)
    start = _alike(before, after)
    end = _alike(before[start:][::-1], after[start:][::-1])
    removed = before[start : len(before) - end]
    added = after[start : len(after) - end]
    code = "\n".join(map(spelled, added))
    match removed, added:
        case [statement], _ if statement.type in SIMPLE:
            return Rewrite(text(statement), code, "statement")
        case [ours], [theirs] if ours.type == theirs.type:
            if _head(ours) != _head(theirs):
                return Rewrite(_head(ours), _head(theirs), "expression")
            return difference(ours, theirs, spelled)
        case [], [_, *_] if before and old.type in BLOCKS:
            if start < len(before):
                return Rewrite(_head(before[start]), code, "before")
            return Rewrite(_head(before[-1]), code, "after")
    return None


def match_at(statement: Node, rewrite: Rewrite) -> tuple[Node, Bindings] | None:
    """The node that the rewrite would change or stand beside, with what its holes stand for."""
    node = condition(statement) if rewrite.how == "expression" else statement
    bound = matched(rewrite.find, _head(statement))
    if node is None or bound is None:
        return None
    return node, bound


def _alike(ours: list[Node], theirs: list[Node]) -> int:
    """How many nodes at the start of both lists are the same."""
    for at, (our, their) in enumerate(zip(ours, theirs, strict=False)):
        if text(our) != text(their):
            return at
    return min(len(ours), len(theirs))


def _head(statement: Node) -> str:
    """What a statement is known by: all of a simple one, and the condition of any other."""
    return text(statement if statement.type in SIMPLE else condition(statement))
