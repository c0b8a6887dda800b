"""Everything a session knows. A step takes one State and gives the next."""

from typing import TypeVar

from msgspec import Struct

from workbench.errors import WorkbenchError
from workbench.facts.cause import Cause, Mended, confirmed_among, unknown
from workbench.facts.contrast import Contrast, Site
from workbench.facts.corrections import AddProbe, Correction, EditSpec
from workbench.facts.exploration import Exploration
from workbench.facts.failure import Failure
from workbench.facts.gates import Gate
from workbench.facts.job import Job
from workbench.facts.learned import Learned
from workbench.facts.model import Exchange
from workbench.facts.note import ReportNote
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.reproduction import Reproduction
from workbench.facts.stage import Stage

C = TypeVar("C", bound=Correction)


class Problem(Struct, frozen=True):
    """Why the session cannot go on without the engineer."""

    cause: str
    next_step: str = ""
    detail: str = ""  # such as the end of a build log
    exit_status: int = 3
    is_out_of_time: bool = False  # nothing is wrong, and the work can go on

    @classmethod
    def of(cls, error: WorkbenchError) -> "Problem":
        return cls(error.cause, error.next_step, error.detail, error.exit_status)


class Round(Struct, frozen=True, kw_only=True):
    """What is known of the reported failure, put aside while a further round mends another fault."""

    reproduction: Reproduction
    exploration: Exploration
    contrast: Contrast
    specs: tuple[RepairSpec, ...]
    patches: tuple[Patch, ...]  # the first is the one that the round adds to
    suggested: tuple[AddProbe | EditSpec, ...]
    corrections: int  # how many there were when it began


class State(Struct, frozen=True, kw_only=True):
    job: Job
    base: bytes = b""  # in a further round: the patch so far, which all places and sources here include
    aside: Round | None = None  # likewise
    stage: Stage = Stage.REPRODUCE  # the one that the next step works on
    note: str = ""  # what the last step found, or how a correction fared against the evidence
    problem: Problem | None = None
    reported: Failure | None = None
    reproduction: Reproduction | None = None
    exploration: Exploration = Exploration()
    contrast: Contrast = Contrast()
    first_values: tuple[Site, ...] | None = None  # on show until Contrast has its own; None until they are read
    specs: tuple[RepairSpec, ...] = ()  # best first
    patches: tuple[Patch, ...] = ()  # best first; rejected ones stay, with their witnesses
    mended: Mended | None = None  # what Learn has read from the accepted patch
    rounds: int = 0  # how often Verify has sent the work back
    corrections: tuple[Correction, ...] = ()
    suggested: tuple[AddProbe | EditSpec, ...] = ()  # by the model or a skill, and probed like the engineer's
    exchanges: tuple[Exchange, ...] = ()  # with the model
    approved: tuple[Stage, ...] = ()
    learned: tuple[Learned, ...] = ()
    notes: tuple[ReportNote, ...] = ()  # those that the engineer has put into the report
    runs: int = 0  # of the program
    seconds: float = 0  # of work; waiting for the engineer is free
    spent: float = 0  # of the job's allowance

    @property
    def failure(self) -> Failure | None:
        return self.reproduction.failure if self.reproduction else self.reported

    @property
    def own_corrections(self) -> tuple[Correction, ...]:
        """Those of this round. The lines that earlier ones name have moved."""
        return self.corrections[self.aside.corrections :] if self.aside else self.corrections

    def corrected_by(self, kind: type[C]) -> list[C]:
        """This round's corrections of one kind."""
        return [one for one in self.own_corrections if isinstance(one, kind)]

    def patches_but(self, patch: Patch) -> tuple[Patch, ...]:
        return tuple(one for one in self.patches if one.diff != patch.diff)

    @property
    def to_probe(self) -> tuple[AddProbe | EditSpec, ...]:
        return (*(one for one in self.own_corrections if isinstance(one, AddProbe | EditSpec)), *self.suggested)

    @property
    def patch(self) -> Patch | None:
        """The accepted patch, or the one being judged."""
        return next((patch for patch in self.patches if patch.status in ("accepted", "proposed")), None)

    @property
    def rejected(self) -> tuple[Patch, ...]:
        return tuple(patch for patch in self.patches if patch.status == "rejected")

    @property
    def candidates(self) -> tuple[Patch, ...]:
        return tuple(patch for patch in self.patches if patch.status == "candidate")

    @property
    def set_aside(self) -> tuple[Patch, ...]:
        """Those that were judged and are not delivered."""
        return (*self.candidates, *self.rejected)

    @property
    def rejections(self) -> list[Gate]:
        """The gate that turned down each of those, the latest first."""
        return [patch.rejection for patch in self.patches if patch.rejection]

    @property
    def best_spec(self) -> RepairSpec | None:
        return next(iter(self.specs), None)

    @property
    def chosen_spec(self) -> RepairSpec | None:
        return self.specs[0] if self.specs and self.specs[0].chosen else None

    @property
    def accepted(self) -> Patch | None:
        return self.patch if self.patch and self.patch.status == "accepted" else None

    @property
    def named_cause(self) -> Cause | None:
        """What the accepted patch mends, or else the best condition that an experiment has confirmed."""
        patch = self.accepted
        if not patch:
            return confirmed_among(self.specs)
        if self.mended and self.mended.diff == patch.diff:
            return self.mended.cause
        return Cause(patch.spec.place, patch.spec.cause, "patch") if patch.spec and patch.spec.cause else None

    @property
    def cause(self) -> str:
        """In words. Nothing, before any has been looked for."""
        if named := self.named_cause:
            return named.sentence
        if self.accepted or not (self.specs or (self.contrast.sites and self.stage.position > Stage.SPECIFY.position)):
            return ""
        return unknown(self.specs, self.exploration, self.contrast)

    @property
    def is_out_of_time(self) -> bool:
        return self.problem is not None and self.problem.is_out_of_time

    @property
    def finished(self) -> bool:
        return self.stage is Stage.DONE or self.problem is not None
