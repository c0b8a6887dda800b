"""The right statements in the wrong order: a free too early, a pointer taken too soon, a check too late."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, neutral
from workbench.code.syntax import JUMPS, STATEMENTS, ancestors, body_of, children, line_of, own_parts, part, text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.hazards import FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, critical

REACH = 8  # statements


def moves(context: EditContext) -> Iterator[Candidate]:
    freeing = context.on(context.failure.freed_at) + (
        context.on(context.failure.frames) if context.is_about("double-free", "bad-free") else []
    )
    for site in context.sites:
        statement = site.statement
        frees = site in freeing and statement.type == "expression_statement"
        if not (frees or set(flow.mentioned(statement)) & set(critical(site))):
            continue
        siblings = [one for one in children(statement.parent) if one.type in STATEMENTS]
        at = siblings.index(statement) if statement in siblings and len(siblings) > 1 else -1
        later, earlier = (siblings[at + 1 :], siblings[:at][::-1]) if at >= 0 else ([], [])
        if frees and re.search(FREES, text(statement)):
            gone = Piece(site.function, statement, "statement", "")
            yield candidate(site, "lifetime", "Drop a free", "only the owner frees the memory", 0.85, gone)
            outer = [one for parent in list(ancestors(statement, *STATEMENTS))[:2] for one in _following(parent)]
            for distance, anchor in enumerate([*later[: 2 * REACH], *outer[:REACH]]):
                yield _moved(site, anchor, 1.15 * 0.98**distance, after=anchor.type not in JUMPS)
        elif flow.leaves(statement):
            yield from (_moved(site, anchor, 1.05, after=False) for anchor in earlier[:4])
        elif statement.type == "expression_statement":
            prior = 1.15 if context.failure.freed_at else 0.6
            yield from (
                _moved(site, anchor, prior * 0.8**far, after=True)
                for far, anchor in enumerate(later[:3])
                if anchor.type not in JUMPS and not _overwrites(statement, later[: far + 1])
            )
            if earlier and not _overwrites(statement, earlier[:1]):
                yield _moved(site, earlier[0], 0.8 * prior, after=False)
            branch = later[0] if later and later[0].type == "if_statement" else None
            if branch and not _feeds(statement, branch) and (inside := body_of(part(branch, "consequence"))):
                yield _moved(site, inside[0], 0.45, after=False)
    yield from _late_checks(context)


def _late_checks(context: EditContext) -> Iterator[Candidate]:
    """A check just after the statement that fires is never reached by the failing run."""
    site = context.firing
    for check in _following(site.statement)[:4] if site else ():
        if site and flow.leaves(check) and set(flow.mentioned(check)) & set(critical(site)):
            pieces = (
                Piece(site.function, check, "statement", ""),
                Piece(site.function, site.statement, "before", neutral(site.function, check)),
            )
            yield candidate(
                site, "order", "Check before use", f"the check at line {line_of(check)} comes first", 1.3, *pieces
            )


def _overwrites(statement: Node, passed: list[Node]) -> bool:
    """Swapping two writes to one variable discards a result, which switches a feature off and mends nothing."""
    targets = {write.target for write in flow.writes([statement]) if write.plain}
    return any(write.plain and write.target in targets for write in flow.writes(passed))


def _feeds(statement: Node, branch: Node) -> bool:
    """Under the test of its own result, an assignment may never run again: that too switches a feature off."""
    tested = flow.variables(own_parts(branch))
    return any(write.plain and write.target in tested for write in flow.writes([statement]))


def _following(statement: Node) -> list[Node]:
    return [
        one for one in children(statement.parent) if one.type in STATEMENTS and one.start_byte > statement.start_byte
    ]


def _moved(site: NativeSite, anchor: Node, prior: float, *, after: bool) -> Candidate:
    function, statement, side = site.function, site.statement, "after" if after else "before"
    short = text(statement)[:48].rstrip(";")
    pieces = (
        Piece(function, statement, "statement", ""),
        Piece(function, anchor, "after" if after else "before", neutral(function, statement)),
    )
    return candidate(site, "order", f"Move {short}", f"{short} comes {side} line {line_of(anchor)}", prior, *pieces)
