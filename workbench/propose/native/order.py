"""The right statements in the wrong order: a free too early, a pointer taken too soon, a check too late."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, in_block, neutral
from workbench.code.syntax import (
    JUMPS,
    STATEMENTS,
    ancestors,
    body_of,
    children,
    condition,
    line_of,
    own_parts,
    part,
    text,
)
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import (
    EditContext,
    assigned,
    before,
    candidate,
    is_critical,
    plain_statements,
)

# How many statements each kind may be moved past. A free waits for the last use, which can be far off.
FREE_REACH = 16
CHECK_REACH = 4
REACH = 3
OUTER_BLOCKS = 2  # that a free may be moved out of
SHOWN_LETTERS = 48


def late_checks(context: EditContext) -> Iterator[Candidate]:
    """A check just after the statement that fires is never reached by the failing run."""
    for site in context.firing:
        for check in filter(flow.leaves, _later(site.statement)[:CHECK_REACH]):
            if is_critical(site, own_parts(check)):
                removal = Piece(site.function, check, "statement", "")
                insertion = before(site, neutral(site.function, check))
                claim = f"the check at line {line_of(check)} comes first"
                yield candidate(site, "order", "Check before use", claim, Rank.EVIDENT, removal, insertion)


def moves(context: EditContext) -> Iterator[Candidate]:
    for site in _frees(context):
        yield from _later_frees(site)
    for site in context.sites:
        if not is_critical(site, own_parts(site.statement)):
            continue
        if flow.leaves(site.statement):
            for anchor in _earlier(site.statement)[:CHECK_REACH]:
                yield _moved(site, "before", anchor, Rank.FOUNDED)
        elif site.statement.type == "expression_statement":
            yield from _swaps(site, Rank.FOUNDED if context.failure.freed_at else Rank.PLAUSIBLE)


def dropped_frees(context: EditContext) -> Iterator[Candidate]:
    for site in _frees(context):
        claim = "only the owner frees the memory"
        yield candidate(site, "lifetime", "Drop a free", claim, Rank.FOUNDED, _removal(site))


def _removal(site: NativeSite) -> Piece:
    """The statement goes, and with it each `if` that holds nothing else and whose test does nothing."""
    removed = site.statement
    for check in ancestors(removed, "if_statement"):
        is_all = body_of(part(check, "consequence")) == [removed] and not part(check, "alternative")
        if not (is_all and in_block(check)) or flow.pure(condition(check)) != text(condition(check)):
            break
        removed = check
    return Piece(site.function, removed, "statement", "")


def _frees(context: EditContext) -> list[NativeSite]:
    """The statements that freed the memory, or failed to."""
    sites = list(context.freeing)
    if context.is_about("double-free", "bad-free"):
        sites += context.on(context.failure.frames)
    return [site for site in plain_statements(sites) if re.search(FREES, text(site.statement))]


def _later_frees(site: NativeSite) -> Iterator[Candidate]:
    anchors = _later(site.statement)[:FREE_REACH]
    for outer in islice(ancestors(site.statement, *STATEMENTS), OUTER_BLOCKS):
        anchors += _later(outer)[:CHECK_REACH]
    for anchor in anchors:
        yield _moved(site, "before" if anchor.type in JUMPS else "after", anchor, Rank.FOUNDED)


def _swaps(site: NativeSite, rank: Rank) -> Iterator[Candidate]:
    statement = site.statement
    for anchor in _later(statement)[:REACH]:
        if anchor.type in JUMPS or _overwrites(statement, anchor):
            break
        yield _moved(site, "after", anchor, rank)
    for anchor in _earlier(statement)[:1]:
        if not _overwrites(statement, anchor):
            yield _moved(site, "before", anchor, rank)


def _overwrites(statement: Node, other: Node) -> bool:
    """Swapping two writes to one variable discards a result, which switches a feature off and mends nothing."""
    return not set(assigned(statement)).isdisjoint(assigned(other))


def _later(statement: Node) -> list[Node]:
    """The statements after it in its block, nearest first."""
    return [one for one in _siblings(statement) if one.start_byte > statement.start_byte]


def _earlier(statement: Node) -> list[Node]:
    return [one for one in reversed(_siblings(statement)) if one.start_byte < statement.start_byte]


def _siblings(statement: Node) -> list[Node]:
    return [one for one in children(statement.parent) if one.type in STATEMENTS]


def _moved(site: NativeSite, side: Literal["before", "after"], anchor: Node, rank: Rank) -> Candidate:
    shown = text(site.statement)[:SHOWN_LETTERS].rstrip(";")
    insertion = Piece(site.function, anchor, side, neutral(site.function, site.statement))
    claim = f"{shown} comes {side} line {line_of(anchor)}"
    return candidate(site, "order", f"Move {shown}", claim, rank, _removal(site), insertion)
