"""RepairSpecs, the patches made from them, and how far a patch can be trusted."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from workbench.facts.failure import Place
from workbench.facts.gates import PATCH_GATES, ChangedResult, Finding, Gate

Scope = Literal["statement", "loop", "function"]
# What the patched program does with the reported input. It gives the expected result; refuses it and says so; does
# all that it does for a twin; silently skips some of that; silently loses output too; or there is nothing to go by.
Handling = Literal["expected", "refused", "whole", "skipped", "lost", "unknown"]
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
    missing: tuple[str, ...] = ()  # the evidence that would raise it, and how to supply that


class Tally(Struct, frozen=True, kw_only=True):
    """What the gates have counted so far. Confidence rests on it. An input is counted once."""

    unseen: int = 0  # failing variants that took no part in making the patch, and are cured
    reached: int = 0  # inputs that ran through the patched lines
    searched: int = 0  # runs of the search after patching
    compared: int = 0  # passing inputs
    uncompared: int = 0  # passing inputs whose output varies too much by itself
    reaching: int = 0  # those compared that are ordinary, and run through the patched lines
    changed: int = 0  # those of these with another result
    valid: int = 0  # those of these that are known to be valid
    entering: int = 0  # ordinary inputs that run through the patched functions
    through: int = 0  # ordinary inputs that used to pass through the trigger
    through_changed: int = 0
    is_silent: bool = False  # no result depends on the input, so only the code that runs was compared
    expectations: int = 0  # that are met
    tests_through: int = 0  # the least number of passing tests that run through the patched lines
    handling: Handling = "unknown"
    cut_short: tuple[str, ...] = ()  # the gates that the clock stopped
    flaky: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    changes: tuple[ChangedResult, ...] = ()
    sibling: Gate | None = None  # the same fault elsewhere, as the search found it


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
    is_withheld: bool = False  # no gate rejects it, but too little speaks for it to be delivered

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.tally.findings if self.tally else ()

    @property
    def changes(self) -> tuple[ChangedResult, ...]:
        return self.tally.changes if self.tally else ()

    @property
    def rejection(self) -> Gate | None:
        return next((gate for gate in self.gates if gate.verdict == "rejected"), None)

    @property
    def is_handed_in(self) -> bool:
        """Whether someone gave it whole, and not as a RepairSpec."""
        return self.proposer == "engineer" and self.spec is None

    @property
    def unjudged(self) -> "Patch":
        return replace(self, gates=(), tally=None, siblings=(), confidence=None, refusal="", is_withheld=False)

    @property
    def status(self) -> Literal["proposed", "accepted", "candidate", "rejected"]:
        if self.refusal or self.rejection:
            return "rejected"
        if self.is_withheld:
            return "candidate"
        return "accepted" if len(self.gates) == len(PATCH_GATES) else "proposed"
