"""The project already has the statement that is missing here: a reservation, or a value read anew."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.index import Code
from workbench.code.syntax import LOOPS, ancestors, callee, children, text
from workbench.experiment.candidate import Candidate
from workbench.languages.c.hazards import value_of
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, critical

_GROWS = re.compile(r"(?i)realloc|reserve|resize|grow|ensure|expand")


def reservations(context: EditContext) -> Iterator[Candidate]:
    """A call that makes room, copied from where the same buffer is filled with care."""
    if not context.is_about("heap-buffer"):
        return
    for site in context.on(context.failure.frames)[:3]:
        roots = {flow.root(name) for name in critical(site, 0.9)}
        run = _run_of_writes(site, roots)
        amounts = [
            str(len(run)),
            str(len(run) + 1),
            *(one for one in critical(site, 0.4) if site.scope.kind(one) == "int"),
        ]
        for known in _growing_calls(context.code, site, roots):
            forms = {
                re.sub(r"(?<=, )[^,()]+(?=\s*\))", amount, known, count=1): 1.1 * 0.9**rank
                for rank, amount in enumerate(amounts[:6])
            }
            for form, prior in ({known: 0.8} | forms).items():
                piece = Piece(site.function, run[0], "before", form)
                yield candidate(
                    site, "size", "Reserve room before writing", "there is room for what is written", prior, piece
                )


def refreshes(context: EditContext) -> Iterator[Candidate]:
    """A length or a pointer that was read once goes stale; read it again where it is next used."""
    shape = "lifetime" if context.failure.freed_at else "size"
    for site in context.sites:
        for name in flow.mentioned(site.statement):
            value = _only_source(context.code, site, name)
            if value and (name in critical(site, 0.4) or set(flow.variables_in(value)) & set(critical(site))):
                piece = Piece(site.function, site.statement, "before", f"{name} = {value};")
                yield candidate(site, shape, f"Refresh {name}", f"{name} is up to date with {value}", 1.1, piece)


def _only_source(code: Code, site: NativeSite, name: str) -> str:
    """What the variable has been read from. If it has several sources, reading one again would discard the others."""
    reach = max((loop.end_byte for loop in ancestors(site.statement, *LOOPS)), default=site.statement.start_byte)
    earlier = (one for one in flow.writes_in(site.function) if one.node.end_byte < reach)
    writes = [one for one in earlier if one.target == name and (not one.plain or flow.variables([one.value]))]
    if len({text(one.value) for one in writes}) != 1 or not writes[0].plain:
        return ""
    value = writes[0].value
    repeatable = name not in flow.variables([value]) and value_of(code, site.function, value) == text(value)
    return text(value) if repeatable else ""


def _run_of_writes(site: NativeSite, roots: set[str]) -> list[Node]:
    """The statement, with its neighbours that write through the same buffer."""

    def writes_too(node: Node | None) -> bool:
        targets = (
            [write.target for write in flow.writes([node])] if node and node.type == "expression_statement" else []
        )
        return any(flow.root(one) in roots and (one.startswith("*") or one.endswith("]")) for one in targets)

    run = [site.statement]
    while writes_too(before := run[0].prev_named_sibling) and before:
        run.insert(0, before)
    while writes_too(after := run[-1].next_named_sibling) and after:
        run.append(after)
    return run


def _growing_calls(code: Code, site: NativeSite, roots: set[str]) -> list[str]:
    found: dict[str, str] = {}
    near = site.function.source.file
    for function in (site.function, *site.function.source.functions):
        for call in function.calls:
            statement = next(ancestors(call, "expression_statement", "if_statement", *LOOPS), None)
            about_it = roots & {flow.root(name) for name in flow.variables([call])}
            if statement and about_it and callee(call) not in found and _grows(code, callee(call), near):
                alone = statement.type == "expression_statement" and children(statement) == [call]
                found |= {callee(call): text(statement)} if alone or flow.leaves(statement) else {}
    return list(found.values())[:3]


def _grows(code: Code, name: str, near: str) -> bool:
    if not name.isidentifier() or name.startswith(("mem", "str")):
        return False
    macro = code.macro(name, near)
    bodies = (
        [macro[1]] if macro else [text(one.body) for one in code.definitions(name, near) if len(one.statements) < 25]
    )
    return any(_GROWS.search(one) for one in (name, *bodies))
