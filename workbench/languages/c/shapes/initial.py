"""Give a value to what is read before it is written."""

import dataclasses
import re
from collections.abc import Iterator

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import arguments, callee, declared_name, line_of, text
from workbench.languages.c.probes import Point
from workbench.languages.c.shapes.brief import Brief, candidate, critical, nodes
from workbench.languages.candidate import Candidate


def initial_values(brief: Brief) -> Iterator[Candidate]:
    likely = 1.2 if brief.is_about("uninitialized", "wild-access", "bad-free") else 0.7
    for point in {point.function: point for point in reversed(brief.points)}.values():
        yield from _locals(brief, point, likely)
    fields = {flow.last_name(name) for point in brief.points for name in critical(point, 0.8) if flow.owner(name)}
    for point in brief.points:
        for call in nodes(point, "call_expression"):
            if re.fullmatch(r"x?malloc", callee(call)) and len(arguments(call)) == 1:
                zeroed = f"{callee(call).replace('malloc', 'calloc')}(1, {text(arguments(call)[0])})"
                piece = Piece(point.function, call, "expression", zeroed)
                yield candidate(point, "init", "Zero the new memory", "new memory starts as zeros", 0.9 * likely, piece)
        for write in flow.writes([point.statement]) if point.statement.type == "expression_statement" else ():
            holder = flow.owner(write.target)
            assigned = {one.target for one in flow.writes_in(point.function)}
            following = point.statement.next_named_sibling
            last_of_them = not following or not text(following).startswith(holder)
            for field in point.scope.fields(holder) if holder and last_of_them else ():
                if (
                    flow.last_name(field) in fields
                    and field not in assigned
                    and (zero := _zero(point.scope.kind(field)))
                ):
                    piece = Piece(point.function, point.statement, "after", f"{field} = {zero};")
                    yield candidate(
                        point, "init", f"Set {field}", f"{field} is set along with the other fields", likely, piece
                    )


def _locals(brief: Brief, point: Point, prior: float) -> Iterator[Candidate]:
    function = point.function
    wanted = {flow.root(name) for one in brief.points if one.function is function for name in critical(one, 0.5)}
    for declaration in (one for one in function.statements if one.type == "declaration" and "static" not in text(one)):
        for declarator in declaration.children_by_field_name("declarator"):
            name = text(declared_name(declarator))
            if declarator.type == "init_declarator" or name not in wanted:
                continue
            after = [one for one in function.statements if line_of(one) > declaration.end_point[0] + 1]
            kind = brief.scope(function, after[0]).kind(name) if after else ""
            zero = _zero(kind) or ("{0}" if kind in ("struct", "array") else "")
            if zero:
                setting = f"__builtin_memset(&{name}, 0, sizeof {name});"
                found = candidate(
                    point,
                    "init",
                    f"Initialise {name}",
                    f"{name} has a value on every path",
                    prior,
                    Piece(function, declaration, "after", setting),
                )
                written = Piece(function, declarator, "text", f"{function.source.spelled(declarator)} = {zero}")
                yield dataclasses.replace(found, written=(written,))


def _zero(kind: str) -> str:
    return {"pointer": "NULL", "int": "0", "enum": "0", "bool": "0", "float": "0"}.get(kind, "")
