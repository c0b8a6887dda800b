"""Everything a session knows. A step takes one State and gives the next."""

from msgspec import Struct

from workbench.facts.contrast import Contrast
from workbench.facts.corrections import AddProbe, Correction, EditSpec
from workbench.facts.exploration import Exploration
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.model import Exchange
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage


class Toolchain(Struct, frozen=True):
    compiler: str  # or interpreter
    sanitize: str = ""

    def __str__(self) -> str:
        return f"{self.compiler} and {self.sanitize}" if self.sanitize else self.compiler


class Reproduction(Struct, frozen=True, kw_only=True):
    toolchain: Toolchain
    failure: Failure
    input: bytes  # the job's, or the one that a search found
    minimised: bytes | None = None


class Problem(Struct, frozen=True):
    """Why the session cannot go on without the engineer."""

    cause: str
    next_step: str = ""
    detail: str = ""  # such as the end of a build log
    exit_status: int = 3


class Learned(Struct, frozen=True):
    """A skill that this session wrote."""

    name: str
    store: str  # corrections, mutations or experiences
    text: str  # the Markdown file


class State(Struct, frozen=True, kw_only=True):
    job: Job
    base: bytes = b""  # in a further round: the patch so far, which all places and sources here include
    stage: Stage = Stage.REPRODUCE  # the one that the next step works on
    note: str = ""  # what the last step found, or how a correction fared against the evidence
    problem: Problem | None = None
    reported: Failure | None = None
    reproduction: Reproduction | None = None
    exploration: Exploration = Exploration()
    contrast: Contrast = Contrast()
    specs: tuple[RepairSpec, ...] = ()  # best first
    patches: tuple[Patch, ...] = ()  # best first; rejected ones stay, with their witnesses
    rounds: int = 0  # how often Verify has sent the work back
    corrections: tuple[Correction, ...] = ()
    suggested: tuple[AddProbe | EditSpec, ...] = ()  # by the model or a skill, and probed like the engineer's
    exchanges: tuple[Exchange, ...] = ()  # with the model
    approved: tuple[Stage, ...] = ()
    learned: tuple[Learned, ...] = ()
    runs: int = 0  # of the program
    seconds: float = 0  # of work; waiting for the engineer is free
    spent: float = 0  # of the job's allowance

    @property
    def failure(self) -> Failure | None:
        return self.reproduction.failure if self.reproduction else self.reported

    @property
    def to_probe(self) -> tuple[AddProbe | EditSpec, ...]:
        return (*(one for one in self.corrections if isinstance(one, AddProbe | EditSpec)), *self.suggested)

    @property
    def patch(self) -> Patch | None:
        """The accepted patch, or the one being judged."""
        return next((patch for patch in self.patches if patch.status != "rejected"), None)

    @property
    def accepted(self) -> Patch | None:
        return self.patch if self.patch and self.patch.status == "accepted" else None

    @property
    def cause(self) -> str:
        """A condition can part the runs by accident. Only an accepted patch that was made from it confirms it."""
        if self.accepted and self.accepted.spec:
            return self.accepted.spec.cause
        guess = self.specs[0].cause if self.specs else ""
        return guess and f"The likeliest cause, unconfirmed: {guess}"

    @property
    def finished(self) -> bool:
        return self.stage is Stage.DONE or self.problem is not None
