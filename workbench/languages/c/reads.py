"""The C code that reads one probe's value without ever faulting."""

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.syntax import arguments, bare, callee, children, expression, operator, part, text
from workbench.languages.c.types import INTEGERS, Scope
from workbench.languages.sites import Probe

UNREADABLE = "__wb_unreadable();"
_NAMES = ("identifier", "field_expression", "subscript_expression")
_INDIRECTIONS = ("->", "[", "*")


def read_of(code: Code, scope: Scope, probe: Probe) -> str:
    """A statement that records the probe's value, or that it cannot be read."""
    source = probe.expression
    node = bare(expression(code.expanded(source, scope.function.source.file)))
    if node is None:
        return f"__wb_value((long long)({source}));"
    checks = _checks(scope, node)
    if probe.kind == "condition":
        record = "__wb_in_range" if probe.demand and probe.demand.value else "__wb_value"
        return _guarded(checks, f"{record}(({source}) ? 1 : 0);")
    if node.type == "call_expression" and callee(node) == "strlen":
        string = arguments(node)[0]
        return _guarded(_checks(scope, string), f"__wb_length({text(string)});")
    if _loads(scope, node) and text(node) == source:
        # One call makes the last check and reads, which keeps thousands of probes quick to compile.
        return _guarded(checks[:-1], f"__wb_load(&({source}), sizeof({source}), {int(probe.type.signed)});")
    if probe.kind == "pointer":
        return _guarded(checks, f"__wb_value((long long)(unsigned long)({source}));")
    return _guarded(checks, f"__wb_value((long long)({source}));")


def _guarded(checks: list[str], read: str) -> str:
    if not checks:
        return read
    return f"if ({' && '.join(checks)}) {read} else {UNREADABLE}"


def _checks(scope: Scope, node: Node | None) -> list[str]:
    """What must hold, in order, for the node to be evaluated without a fault."""
    if node is None or node.type in ("sizeof_expression", "field_identifier"):
        return []
    if operator(node) in ("&&", "||"):
        return _short_circuit_checks(scope, node)
    if (node.type, operator(node)) == ("pointer_expression", "&"):  # taking an address reads nothing
        return []
    checks = []
    for child in children(node):
        checks += _checks(scope, child)
    return checks + _own_checks(scope, node)


def _short_circuit_checks(scope: Scope, node: Node) -> list[str]:
    """The right side need only be safe when the left side lets it be evaluated."""
    left = part(node, "left")
    checks = _checks(scope, left)
    if later := " && ".join(_checks(scope, part(node, "right"))):
        skipped = f"!({text(left)})" if operator(node) == "&&" else f"({text(left)})"
        checks.append(f"({skipped} || ({later}))")
    return checks


def _own_checks(scope: Scope, node: Node) -> list[str]:
    source = text(node)
    if operator(node) in ("/", "%"):
        divisor = text(part(node, "right"))
        return [f"({divisor}) != 0 && ({divisor}) != -1"]
    if node.type == "call_expression":
        return [f"__wb_readable({one}, 1)" for one in map(text, arguments(node)) if scope.kind(one) == "pointer"]
    if _role(scope, source) == "local" and scope.kind(source) in ("pointer", *INTEGERS):
        return [f"__wb_is_set({source})"]  # under MemorySanitizer, using one that is not ends the run
    if _loads(scope, node):
        return [f"__wb_readable(&({source}), sizeof({source}))"]
    return []


def _loads(scope: Scope, node: Node) -> bool:
    """Whether evaluating the node reads through a pointer."""
    if node.type not in _NAMES and (node.type, operator(node)) != ("pointer_expression", "*"):
        return False
    source = text(node)
    through_this = _role(scope, flow.root(source)) == "member"
    if not through_this and not any(symbol in source for symbol in _INDIRECTIONS):
        return False
    return scope.kind(source) not in ("array", "function", "")


def _role(scope: Scope, name: str) -> str:
    variable = scope.variables.get(name)
    return variable.role if variable else ""
