"""RepairSpecs, the patches made from them, and how far a patch can be trusted."""

from typing import Literal

from msgspec import Struct

from workbench.facts.failure import Place
from workbench.facts.gates import PATCH_GATES, Gate

Scope = Literal["statement", "loop", "function"]
FAR_FETCHED = 0.3  # a RepairSpec's score: below it, a patch has more often survived by accident than not


class Counts(Struct, frozen=True):
    """In how many runs that reach the place the condition is broken."""

    failing_broken: int = 0
    failing: int = 0
    passing_broken: int = 0
    passing: int = 0

    def __str__(self) -> str:
        return f"broken in {self.failing_broken}/{self.failing} crashing, {self.passing_broken}/{self.passing} passing"


class Boundary(Struct, frozen=True):
    """One expression's value on each side of the failure."""

    expression: str
    crashing: str
    passing: str


class RepairSpec(Struct, frozen=True, kw_only=True):
    place: Place
    condition: str  # must hold before the line; source text if `checkable`, else a sentence
    checkable: bool = True
    scope: Scope = "statement"  # what a patch gives up when the condition is broken
    counts: Counts = Counts()
    boundary: tuple[Boundary, ...] = ()
    counterexamples: tuple[int, ...] = ()  # variants that the condition puts on the wrong side
    forced_runs: int = 0  # runs with a value changed at the probe site that agree with the boundary
    cause: str = ""  # one plain sentence
    score: float = 0
    chosen: bool = False  # by the engineer: patches are made from it alone
    proposer: str = "rules"
    skill: str = ""  # that proposed it, or moved it up


class Confidence(Struct, frozen=True):
    level: Literal["high", "medium", "low"]
    reasons: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()


class Patch(Struct, frozen=True, kw_only=True):
    diff: bytes  # in `git apply` form; bytes, because sources are not always UTF-8
    summary: str = ""  # an imperative line, fit for a commit's subject
    shape: str = ""  # guard, condition, clamp, size, lifetime, ...
    spec: RepairSpec | None = None
    proposer: str = "rules"
    runs: int = 0  # program runs until it was first proposed
    changed_runs: int = 0  # passing variants whose output it changes
    faults: int = 1  # that it mends, one for each round
    gates: tuple[Gate, ...] = ()  # those that have run so far
    siblings: tuple[Place, ...] = ()  # look-alikes of the fault that it leaves alone
    confidence: Confidence | None = None
    refusal: str = ""  # the engineer's reason for rejecting it

    @property
    def status(self) -> Literal["proposed", "accepted", "rejected"]:
        if self.refusal or any(gate.verdict == "rejected" for gate in self.gates):
            return "rejected"
        return "accepted" if len(self.gates) == len(PATCH_GATES) else "proposed"
