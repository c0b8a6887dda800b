"""Compile probes into the sources."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Edit, include
from workbench.code.index import Code
from workbench.code.source import Source
from workbench.code.syntax import (
    LOOPS,
    arguments,
    bare,
    callee,
    children,
    condition,
    expression,
    line_of,
    operator,
    part,
    text,
)
from workbench.languages.c.splice import before, insertion, marked
from workbench.languages.c.types import INTEGERS, Scope
from workbench.languages.sites import Probe, ProbeSite


@dataclass(frozen=True, eq=False)
class NativeSite(ProbeSite):
    """A probe site whose names and types are known."""

    scope: Scope

    def element_size(self, probe: Probe) -> int:
        target = self.scope.target(probe.type)
        return target.size if target else 0


def marks(sites: Sequence[NativeSite]) -> dict[Source, dict[int, int]]:
    found: dict[Source, dict[int, int]] = {}
    for site in sites:
        own = (site.mark(column, force=force) for column in range(len(site.probes)) for force in (False, True))
        found.setdefault(site.function.source, {}).update(dict.fromkeys(own, site.place.line))
    return found


def render(code: Code, sites: Sequence[NativeSite], source: Source, dropped: Collection[int]) -> list[Edit]:
    edits, own = [], [site for site in sites if site.function.source is source]
    for site in own:
        kept = [(column, probe) for column, probe in enumerate(site.probes) if site.mark(column) not in dropped]
        if not kept:
            continue
        lines = [
            marked(mark, f"if (__wb_forced_probe == {mark}) {probe.expression} = __wb_forced_value;")
            for column, probe in kept
            if probe.forceable and (mark := site.mark(column, force=True)) not in dropped
        ]
        for column, probe in enumerate(site.probes):
            read = "__wb_unreadable();" if site.mark(column) in dropped else _read(code, site.scope, probe)
            lines.append(marked(site.mark(column), read))
        reads = f"if (__wb_site({site.number}, {len(site.probes)})) {{{''.join(lines)}}}"
        edits.append(_placed(site, reads))
    return edits + limits_header(source, [probe.expression for site in own for probe in site.probes])


def _placed(site: NativeSite, reads: str) -> Edit:
    """A loop is probed each time that its condition is."""
    if site.at_end:
        return insertion(site.statement.end_byte - 1, site.place.line, reads)
    if site.statement.type in LOOPS and (test := condition(site.statement)) and test.type != "declaration":
        return insertion(test.start_byte, line_of(test), f"__extension__ ({{{reads}\n}}),")
    return before(site.statement, reads)


def limits_header(source: Source, code: Sequence[str]) -> list[Edit]:
    """As `include`, but with the line numbers put back."""
    if not any(name in one for one in code for name in ("INT_M", "LONG_M")):
        return []
    return [
        insertion(start, source.data.count(b"\n", 0, start) + 1, new.decode())
        for start, _, new in include(source, "limits.h")
    ]


def _read(code: Code, scope: Scope, probe: Probe) -> str:
    source = probe.expression
    node = bare(expression(code.expanded(source, scope.function.source.file)))
    if node is None:
        return f"__wb_value((long long)({source}));"
    checks = list(_checks(scope, node))
    if probe.kind == "condition":
        read = f"{'__wb_in_range' if probe.demand and probe.demand.value else '__wb_value'}(({source}) ? 1 : 0);"
    elif node.type == "call_expression" and callee(node) == "strlen":
        checks, read = list(_checks(scope, arguments(node)[0])), f"__wb_length({text(arguments(node)[0])});"
    elif _loads(scope, node) and text(node) == source:
        # One call both checks and reads, which keeps thousands of probes quick to compile.
        checks, read = checks[:-1], f"__wb_load(&({source}), sizeof({source}), {int(probe.type.signed)});"
    else:
        read = f"__wb_value((long long){'(unsigned long)' * (probe.kind == 'pointer')}({source}));"
    return f"if ({' && '.join(checks)}) {read} else __wb_unreadable();" if checks else read


def _checks(scope: Scope, node: Node) -> Iterator[str]:
    """What must hold, in order, for the node to be evaluated without a fault."""
    if node.type == "sizeof_expression":
        return
    left, right, symbol = part(node, "left"), part(node, "right"), operator(node)
    if left and right and symbol in ("&&", "||"):
        yield from _checks(scope, left)
        if later := " && ".join(_checks(scope, right)):
            yield f"({'!' * (symbol == '&&')}({text(left)}) || ({later}))"
        return
    for child in children(node):
        if child.type != "field_identifier" and (symbol != "&" or node.type != "pointer_expression"):
            yield from _checks(scope, child)
    if right and symbol in ("/", "%"):
        yield f"({text(right)}) != 0 && ({text(right)}) != -1"
    if node.type == "call_expression":
        pointers = (text(one) for one in arguments(node) if scope.kind(text(one)) == "pointer")
        yield from (f"__wb_readable({pointer}, 1)" for pointer in pointers)
    variable = scope.variables.get(text(node))
    if variable and variable.role == "local" and scope.kind(variable.name) in ("pointer", *INTEGERS):
        yield f"__wb_is_set({variable.name})"  # under MemorySanitizer, using one that is not ends the run
    if _loads(scope, node):
        yield f"__wb_readable(&({text(node)}), sizeof({text(node)}))"


def _loads(scope: Scope, node: Node) -> bool:
    """Whether evaluating the node reads through a pointer."""
    source = text(node)
    member = (variable := scope.variables.get(flow.root(source))) is not None and variable.role == "member"
    indirect = member or any(symbol in source for symbol in ("->", "[", "*"))
    named = node.type in ("identifier", "field_expression", "subscript_expression")
    named = named or (node.type, operator(node)) == ("pointer_expression", "*")
    return named and indirect and scope.kind(source) not in ("array", "function", "")
