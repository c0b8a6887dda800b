"""Keep a path inside its folder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from tree_sitter import Node

from workbench.bugs.injection import Sink, statement_around, was_run
from workbench.code import flow
from workbench.code.layout import replaced
from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, arguments, callee, children, holder, operator, part, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.managed.columns import FOLDER_NAME
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import check, exits

JOINS = 8
SINKS = 2
FOLDERS = 2  # that are tried at each sink
EXITS = 3
_JOINING = re.compile(r"(?i)(?:\w+\.)*(?:\w*path|pth)\.(?:join|resolve|of)\(|join\(|new File\(|Paths\.get\(")
_JOINING_CALLS = ("join", "resolve", "of", "get", "file")
_JOINING_METHODS = ("resolve", "joinpath")
_ADDRESS = re.compile(r"(?i)url|uri")


@dataclass(frozen=True)
class PrefixTest:
    node: Node
    folder: str
    path: str
    negation: str = ""  # the operator, if it asks for the opposite


@dataclass(frozen=True)
class Join:
    routine: Routine
    statement: Node
    node: Node
    folder: str


def whole_prefixes(context: EditContext) -> Iterator[Candidate]:
    """A test by letters takes /srv/site-old to be inside /srv/site."""
    for routine in context.reached:
        for test in filter(None, map(_prefix_test, routine.calls)):
            if FOLDER_NAME.search(test.folder) and not _ADDRESS.search(test.path):
                inside = context.dialect.inside.format(test.folder, test.path)
                piece = replaced(routine, test.node, test.negation + inside)
                claim = f"{test.path} is inside {test.folder}, and does not only start like it"
                yield candidate("condition", "Compare whole folder names", claim, context.rank_for("path"), piece)


def contained_joins(context: EditContext) -> Iterator[Candidate]:
    """A part that is absolute, or climbs with `..`, takes a join out of its first part."""
    opening = {sink.routine for sink in context.sighted("path")}
    if not opening:
        return
    joins = [join for join in _joins(context) if was_run(join.statement, context.reached[join.routine])]
    joins.sort(key=lambda join: (not FOLDER_NAME.search(join.folder), join.routine not in opening))
    for join in joins[:JOINS]:
        statement, path = _checking_place(join)
        yield from _contained(context, join.routine, statement, join.folder, path, context.rank_for("path"))


def contained_sinks(context: EditContext) -> Iterator[Candidate]:
    """Where the function that joins has no way to fail, the one that opens may."""
    sinks = context.sighted("path")
    folders = list(filter(FOLDER_NAME.search, dict.fromkeys(join.folder for join in _joins(context))))
    rank = context.rank_for("path").lowered()
    for sink, folder in product(sinks[:SINKS], folders[:FOLDERS]):
        if statement := _first_read(sink):
            yield from _contained(context, sink.routine, statement, folder, flow.path(sink.operand), rank)


def _contained(
    context: EditContext, routine: Routine, statement: Node, folder: str, path: str, rank: Rank
) -> Iterator[Candidate]:
    outside = context.dialect.not_ + context.dialect.inside.format(folder, path)
    summary = f"Keep the path inside {folder}"
    claim = f"the path stays inside {folder}"
    ways = exits(context, routine, statement, "The path leads outside its folder")
    # One bad name is no reason to drop those after it in silence.
    for way in [way for way in ways if way.scope != "loop"][:EXITS]:
        piece = check(routine, statement, outside, way)
        yield candidate("guard", summary, claim, rank.lowered(way.fit), piece, imports=way.imports)


def _checking_place(join: Join) -> tuple[Node, str]:
    """The statement to check before, and the path: the variable that takes the join, or else the join itself."""
    joined = text(join.node)
    following = join.statement.next_named_sibling
    if following and following in join.routine.statements:
        for write in flow.writes([join.statement]):
            if write.target not in ("", join.folder) and text(write.value).endswith((joined, f"{joined})")):
                return following, write.target
    return join.statement, joined


def _first_read(sink: Sink) -> Node | None:
    """The first statement that uses the sink's variable without setting it."""
    path = flow.path(sink.operand)
    for statement in sink.routine.statements:
        if path in flow.mentioned(statement) and all(write.target != path for write in flow.writes([statement])):
            return statement
    return None


def _prefix_test(call: Node) -> PrefixTest | None:
    whole = text(holder(call))
    match callee(call).lower(), arguments(call):
        case "hasprefix", [path, folder]:
            return PrefixTest(call, text(folder), text(path))
        case "startswith", [folder] if flow.variables([folder]):
            return PrefixTest(call, text(folder), whole)
        case "indexof", [folder] if call.parent and text(part(call.parent, "right")) == "0":
            if comparison := re.fullmatch("(?:(!)|=)==?", operator(call.parent)):
                return PrefixTest(call.parent, text(folder), whole, comparison.groups("")[0])
    return None


def _joins(context: EditContext) -> Iterator[Join]:
    """The places in the reached functions where a variable is joined to a folder."""
    for routine in context.reached:
        for node in routine.own(*CALLS, "binary_operator"):
            parts = _joined_parts(node)
            if flow.variables(parts[1:]) and (statement := statement_around(routine, node)):
                yield Join(routine, statement, node, text(parts[0]))


def _joined_parts(node: Node) -> list[Node]:
    """Nothing, unless it joins paths."""
    if operator(node) == "/" and FOLDER_NAME.search(text(part(node, "left"))):
        return children(node)
    if _JOINING.match(text(node)) and callee(node).lower() in _JOINING_CALLS:
        return arguments(node)
    if callee(node) in _JOINING_METHODS:
        return [*filter(None, [holder(node)]), *arguments(node)]
    return []
