"""Keep a path inside its folder."""

import contextlib
import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.layout import before, replaced
from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, arguments, callee, holder, operator, own_parts, part, text
from workbench.experiment.candidate import Candidate
from workbench.experiment.sinks import statement_around, was_run
from workbench.languages.managed.columns import FOLDER_NAME
from workbench.propose.managed.context import EditContext, candidate
from workbench.propose.managed.exits import exits

JOINS = 8
_OUTSIDE = "The path leads outside its folder"
_JOINING = re.compile(r"(?i)(?:\w+\.)*(?:\w*path|pth)\.(?:join|resolve|of)\(|join\(|new File\(|Paths\.get\(")


def whole_prefixes(context: EditContext) -> Iterator[Candidate]:
    """A test by letters takes /srv/site-old to be inside /srv/site."""
    prior = context.likelihood("path")
    for routine in context.reached if prior else ():
        for node, folder, path, negative in _prefix_tests(routine):
            if FOLDER_NAME.search(folder) and not re.search(r"(?i)url|uri", path):
                inside = context.dialect.not_ * negative + context.dialect.inside.format(folder, path)
                requirement = f"{path} is inside {folder}, and does not only start like it"
                yield candidate(
                    "condition", "Compare whole folder names", requirement, prior, replaced(routine, node, inside)
                )


def contained_joins(context: EditContext) -> Iterator[Candidate]:
    """A part that is absolute, or climbs with `..`, takes a join out of its first part."""
    prior, dialect = context.likelihood("path"), context.dialect
    joins = [
        (routine, *found)
        for routine, lines in context.reached.items()
        for found in _joins(routine)
        if was_run(found[0], lines)
    ]
    sinks = {one.routine for one in context.sighted("path")}
    joins.sort(key=lambda one: (not FOLDER_NAME.search(one[3]), one[0] not in sinks))
    for rank, (routine, statement, join, folder) in enumerate(joins[:JOINS] if prior else ()):
        path, following = text(join), statement.next_named_sibling
        target = next(
            (
                one.target
                for one in flow.writes([statement])
                if one.value and text(one.value).endswith((path, f"{path})"))
            ),
            "",
        )
        if target and target != folder and following in routine.statements and following:
            statement, path = following, target
        for way in exits(context, routine, statement, _OUTSIDE)[:3]:
            with contextlib.suppress(ValueError):
                piece: Piece = before(
                    routine, statement, dialect.check(dialect.not_ + dialect.inside.format(folder, path), way.code)
                )
                fit = 0.95 * 0.9**rank * (0.72 if way.code.startswith("continue") else way.prior)
                yield candidate(
                    "guard",
                    f"Keep the path inside {folder}",
                    f"the path stays inside {folder}",
                    prior * fit,
                    piece,
                    imports=way.imports,
                )


def contained_sinks(context: EditContext) -> Iterator[Candidate]:
    """Where the function that joins has no way to fail, the one that opens may."""
    dialect = context.dialect
    folders = dict.fromkeys(folder for routine in context.reached for _, _, folder in _joins(routine))
    for sink in context.sighted("path")[:2] if folders else ():
        routine, path = sink.routine, flow.path(sink.operand)
        users = [one for one in routine.statements if path and path in flow.variables(own_parts(one))]
        first = next((one for one in users if all(write.target != path for write in flow.writes([one]))), None)
        for folder in [one for one in folders if FOLDER_NAME.search(one)][:2] if first else ():
            assert first
            for way in exits(context, routine, first, _OUTSIDE)[:3]:
                with contextlib.suppress(ValueError):
                    check = dialect.check(dialect.not_ + dialect.inside.format(folder, path), way.code)
                    prior, piece = context.likelihood("path") * 0.7 * way.prior, before(routine, first, check)
                    words = f"Keep {path} inside {folder}", f"{path} stays inside {folder}"
                    yield candidate("guard", *words, prior, piece, imports=way.imports)


def _prefix_tests(routine: Routine) -> Iterator[tuple[Node, str, str, bool]]:
    """Each with the folder, the path, and whether it asks for the opposite."""
    for call in routine.calls:
        name, given, around = callee(call).lower(), arguments(call), call.parent
        if name == "hasprefix" and len(given) == 2:
            yield call, text(given[1]), text(given[0]), False
        elif name == "startswith" and len(given) == 1 and flow.variables(given):
            yield call, text(given[0]), text(holder(call)), False
        elif (
            name == "indexof"
            and len(given) == 1
            and around
            and text(part(around, "right")) == "0"
            and "=" in operator(around)[-1:]
            and operator(around)[0] in "=!"
        ):
            yield around, text(given[0]), text(holder(call)), operator(around)[0] == "!"


def _joins(routine: Routine) -> Iterator[tuple[Node, Node, str]]:
    """Each with its statement and its folder."""
    for node in routine.own(*CALLS, "binary_operator"):
        given = arguments(node)
        if node.type == "binary_operator":
            parts = (
                node.named_children if operator(node) == "/" and FOLDER_NAME.search(text(part(node, "left"))) else []
            )
        elif _JOINING.match(text(node)) and callee(node).lower() in ("join", "resolve", "of", "get", "file"):
            parts = given
        else:
            parts = [*filter(None, [holder(node)]), *given] if callee(node) in ("resolve", "joinpath") else []
        if len(parts) > 1 and flow.variables(parts[1:]) and (statement := statement_around(routine, node)):
            yield statement, node, text(parts[0])
