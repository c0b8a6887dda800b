"""Give a value to what is read before it is written."""

import dataclasses
from collections.abc import Iterator

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import declared_name, line_of, text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, critical


def initial_values(context: EditContext) -> Iterator[Candidate]:
    likely = 1.2 if context.is_about("uninitialized", "wild-access", "bad-free") else 0.7
    for site in {site.function: site for site in reversed(context.sites)}.values():
        yield from _locals(context, site, likely)
    fields = {flow.last_name(name) for site in context.sites for name in critical(site, 0.8) if flow.owner(name)}
    for site in context.sites:
        for write in flow.writes([site.statement]) if site.statement.type == "expression_statement" else ():
            holder = flow.owner(write.target)
            assigned = {one.target for one in flow.writes_in(site.function)}
            following = site.statement.next_named_sibling
            last_of_them = not following or not text(following).startswith(holder)
            for field in site.scope.fields(holder) if holder and last_of_them else ():
                if (
                    flow.last_name(field) in fields
                    and field not in assigned
                    and (zero := _zero(site.scope.kind(field)))
                ):
                    piece = Piece(site.function, site.statement, "after", f"{field} = {zero};")
                    yield candidate(
                        site, "init", f"Set {field}", f"{field} is set along with the other fields", likely, piece
                    )


def _locals(context: EditContext, site: NativeSite, prior: float) -> Iterator[Candidate]:
    function = site.function
    wanted = {flow.root(name) for one in context.sites if one.function is function for name in critical(one, 0.5)}
    for declaration in (one for one in function.statements if one.type == "declaration" and "static" not in text(one)):
        for declarator in declaration.children_by_field_name("declarator"):
            name = text(declared_name(declarator))
            if declarator.type == "init_declarator" or name not in wanted:
                continue
            after = [one for one in function.statements if line_of(one) > declaration.end_point[0] + 1]
            kind = context.scope(function, after[0]).kind(name) if after else ""
            zero = _zero(kind) or ("{0}" if kind in ("struct", "array") else "")
            if zero:
                setting = f"__builtin_memset(&{name}, 0, sizeof {name});"
                found = candidate(
                    site,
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
