"""What makes two failures the same, and what makes them siblings."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from workbench.code.index import Code
from workbench.experiment.lab import Lab
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.state import State
from workbench.runtime.run import Run

Outcome = Literal["fails", "passes", "other"]
# One bad access gets any of these labels, depending on where it happens to land.
_BAD_ACCESS = ("buffer-", "use-after-", "wild-", "index-out", "unknown-crash", "-param", "-object-", "container-")


def family(kind: str) -> str:
    return "bad access" if any(word in kind for word in _BAD_ACCESS) else kind


def cycle(failure: Failure) -> frozenset[str]:
    """The functions that call each other in a runaway recursion."""
    calls = Counter(frame.function for frame in failure.own_frames) if failure.kind == "stack-overflow" else {}
    return frozenset(function for function, count in calls.items() if count >= 3)


def firing_frames(failure: Failure, code: Code) -> list[Frame]:
    """The stack from the trigger outwards: past the library, the harness and the leaves of a recursion."""
    own, repeated = list(failure.own_frames), cycle(failure)
    if repeated:
        calls, innermost = Counter(frame.place for frame in own), next(one for one in own if one.function in repeated)
        recurring = (at for at, one in enumerate(own) if one.function == innermost.function and calls[one.place] >= 3)
        return own[next(recurring, own.index(innermost)) :]
    return own[next((at for at, frame in enumerate(own) if not code.is_harness(frame.file)), 0) :]


@dataclass(frozen=True)
class Signature:
    failure: Failure
    code: Code
    place: Place | None

    @classmethod
    def of(cls, failure: Failure, code: Code) -> "Signature":
        return cls(failure, code, next((frame.place for frame in firing_frames(failure, code)), None))

    @property
    def is_leak(self) -> bool:
        return self.failure.kind == "memory-leak"

    def trigger_of(self, fault: Failure) -> Place | None:
        return next((frame.place for frame in firing_frames(fault, self.code)), None)

    def matches(self, fault: Failure) -> bool:
        if not self.akin(fault):
            return False
        if fault.kind in ("hang", "stack-overflow") or self.place is None:
            return cycle(fault) == cycle(self.failure)
        return self.trigger_of(fault) == self.place

    def akin(self, fault: Failure) -> bool:
        """The same kind of fault in the same function, or on the same object: this failure, or a sibling."""
        ours = self.failure
        if family(fault.kind) != family(ours.kind):
            return False
        if fault.kind == "stack-overflow":
            return True
        theirs = self.trigger_of(fault)
        if self.place is None or theirs is None:
            return self.place is theirs or fault.kind == "hang"
        if fault.kind == "hang":
            return any(frame.function == self.place.function for frame in fault.frames)
        if self.is_leak:
            return theirs.file == self.place.file
        same_object = _object(fault) == _object(ours) != ()
        return (
            theirs.function == self.place.function
            or same_object
            or self._handed_on(fault) == self._handed_on(ours) != ()
        )

    def _handed_on(self, fault: Failure) -> tuple[object, ...]:
        """One caller that hands the same data to several helpers has the same fault in each."""
        frames, allocated = firing_frames(fault, self.code), [one for one in fault.allocated_at if one.in_tree]
        if len(frames) < 2 or frames[1].function == "main" or (fault.error and self.code.is_harness(frames[1].file)):
            return ()
        if fault.error:
            return frames[1].function, frames[0].file, fault.error
        return (frames[1].function, allocated[0].function, fault.access.write) if allocated and fault.access else ()

    def outcome(self, run: Run) -> Outcome:
        if any(map(self.matches, run.faults)):
            return "fails"
        return "other" if run.failure or self.sibling(run) else "passes"

    def sibling(self, run: Run) -> Failure | None:
        """The first fault of the run that is akin to ours."""
        return next(filter(self.akin, run.faults), None)


def signature_of(state: State, lab: Lab) -> Signature:
    assert state.reproduction
    return Signature.of(state.reproduction.failure, lab.code(state))


def _object(failure: Failure) -> tuple[str, ...]:
    """A named variable, or memory that was freed in a known way. Any heap block would be too wide a net."""
    if failure.access and failure.access.object_name and failure.kind.startswith("global"):
        return (failure.access.object_name,)
    return tuple(frame.function for frame in failure.freed_at if frame.in_tree)[:4]
