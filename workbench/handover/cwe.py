"""The entry of the Common Weakness Enumeration that describes a failure's symptom."""

from workbench.facts.state import State

_BY_KIND = {
    "heap-use-after-free": (416, "use after free"),
    "stack-use-after-return": (562, "return of a stack variable's address"),
    "stack-use-after-scope": (825, "expired pointer dereference"),
    "double-free": (415, "double free"),
    "bad-free": (763, "release of an invalid pointer"),
    "alloc-dealloc-mismatch": (762, "mismatched memory management routines"),
    "new-delete-type-mismatch": (762, "mismatched memory management routines"),
    "null-dereference": (476, "null pointer dereference"),
    "memory-leak": (401, "memory not released"),
    "division-by-zero": (369, "divide by zero"),
    "integer-overflow": (190, "integer overflow"),
    "invalid-shift": (1335, "incorrect bitwise shift"),
    "index-out-of-bounds": (129, "array index not validated"),
    "undefined-behavior": (758, "reliance on undefined behaviour"),
    "uninitialized-value": (457, "use of an uninitialised variable"),
    "out-of-memory": (789, "allocation of excessive size"),
    "assertion-failure": (617, "reachable assertion"),
    "stack-overflow": (674, "uncontrolled recursion"),
    "hang": (834, "excessive iteration"),
    "negative-size-param": (805, "buffer access with an incorrect length"),
    "wild-access": (119, "access outside a buffer's bounds"),
}
_BY_SINK = {
    "path": (22, "path traversal"),
    "markup": (79, "cross-site scripting"),
    "query": (89, "SQL injection"),
    "command": (78, "command injection"),
    "header": (113, "header injection"),
    "key": (1321, "prototype pollution"),
}


def cwe(state: State) -> tuple[str, str] | None:
    """Its number and what it means."""
    if not (failure := state.failure):
        return None
    entry = next(
        (_BY_SINK[one.weakness] for one in state.exploration.nodes if one.weakness), _BY_KIND.get(failure.kind)
    )
    if not entry and failure.kind.startswith("uncaught"):
        entry = (248, "uncaught exception")
    if not entry and failure.kind.endswith(("overflow", "underflow")):
        if not failure.access:
            entry = _BY_KIND["wild-access"]
        else:
            entry = (787, "out-of-bounds write") if failure.access.write else (125, "out-of-bounds read")
    return (f"CWE-{entry[0]}", entry[1]) if entry else None
