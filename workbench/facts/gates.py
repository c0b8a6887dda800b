"""The result of a check, on a trigger or on a patch."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from workbench.facts.failure import Place

Verdict = Literal["passed", "rejected", "warning", "not run"]

PATCH_GATES = (
    "build",
    "reported input",
    "honesty",
    "unseen failing variants",
    "new failures",
    "safe inputs",
    "tests",
    "fuzz again",
    "sibling sites",
)


class Witness(Struct, frozen=True, kw_only=True):
    """Enough to see a gate's result again by hand."""

    happened: str
    command: str = ""  # a shell line for the root of the patched tree; `@@` is the input
    input: bytes | None = None


class Gate(Struct, frozen=True):
    name: str
    verdict: Verdict
    reason: str
    witness: Witness | None = None
    another_fault: bool = False  # the witness shows a sibling or a second fault, which a further round may mend
    breaks: bool = False  # it is about what the patch breaks, whatever the gate was looking for


class Finding(Struct, frozen=True, kw_only=True):
    """A fault beside the one that was reported. It is not held against the patch."""

    kind: Literal["older fault", "copy", "look-alike"]  # a copy has the same code around it too
    place: Place | None  # in the unpatched tree
    says: str
    witness: Witness | None = None
    reached: bool = True  # by any run


class ChangedResult(Struct, frozen=True, kw_only=True):
    """A group of passing inputs whose result the patch changes in the same way."""

    how: str  # such as "now refused"
    count: int
    input: bytes  # the smallest that was found
    before: str
    after: str


def objections_of(gates: Iterable[Gate]) -> str:
    return " ".join(gate.reason for gate in gates if gate.verdict == "rejected")
