"""RepairSpecs, the patches made from them, and how far a patch can be trusted."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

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

    @property
    def catches_all(self) -> bool:
        return self.failing_broken == self.failing > 0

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
    standing: Literal["suspect", "confirmed", "ruled out"] = "suspect"  # as the cause
    why: str = ""  # a sentence on its standing


class Confidence(Struct, frozen=True):
    level: Literal["high", "medium", "low"]
    reasons: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()


class Tally(Struct, frozen=True, kw_only=True):
    """What the gates have counted so far. Confidence rests on it."""

    unseen: int = 0  # failing variants that took no part in making the patch
    compared: int = 0  # passing inputs
    reaching: int = 0  # those of them that are ordinary, and run through the patched functions
    changed: int = 0  # those of these with another result
    through: int = 0  # ordinary inputs that used to pass through the trigger
    through_changed: int = 0
    searched: int = 0  # runs of the search after patching
    cut_short: tuple[str, ...] = ()  # the gates that the clock stopped
    flaky: tuple[str, ...] = ()
    other_leaks: tuple[str, ...] = ()  # of memory that the patched code did not allocate
    other_faults: tuple[str, ...] = ()  # met by variants that used to stop at this one
    sibling: Gate | None = None  # the same fault elsewhere, as the search found it
    look_alikes: tuple[Place, ...] = ()  # of the fault, that no run reached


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
    tally: Tally | None = None  # of those gates
    siblings: tuple[Place, ...] = ()  # look-alikes of the fault that it leaves alone
    confidence: Confidence | None = None
    refusal: str = ""  # the engineer's reason for rejecting it

    @property
    def rejection(self) -> Gate | None:
        return next((gate for gate in self.gates if gate.verdict == "rejected"), None)

    @property
    def is_handed_in(self) -> bool:
        """Whether someone gave it whole, and not as a RepairSpec."""
        return self.proposer == "engineer" and self.spec is None

    @property
    def unjudged(self) -> "Patch":
        return replace(self, gates=(), tally=None, siblings=(), confidence=None, refusal="")

    @property
    def status(self) -> Literal["proposed", "accepted", "rejected"]:
        if self.refusal or self.rejection:
            return "rejected"
        return "accepted" if len(self.gates) == len(PATCH_GATES) else "proposed"
