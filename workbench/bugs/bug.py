"""What every class of bug answers. These defaults suit one that fires at a single statement, such as an exception."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal

from workbench.code.index import Code
from workbench.facts.failure import Failure, Frame, Place
from workbench.mutate import ways
from workbench.mutate.change import Change
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

Outcome = Literal["fails", "passes", "other"]
Evasion = Callable[[bytes], Iterator[Change]]
Sampler = Callable[[Sequence[float]], list[Run]]  # runs the failing input once for each time-out

# One bad access gets any of these labels, depending on where it happens to land.
_BAD_ACCESS = ("buffer-", "use-after-", "wild-", "index-out", "unknown-crash", "-param", "-object-", "container-")


def family(kind: str) -> str:
    return "bad access" if any(word in kind for word in _BAD_ACCESS) else kind


class Bug:
    shows_as_leak = False  # only a run that looks for leaks can fail
    never_ends = False  # a failing run lasts until it is stopped
    has_own_line = True  # otherwise it shows wherever the run happens to be
    is_decided_by_control = False  # the conditions around its statement are as critical as its operands
    stops_every_run_there = False  # no passing run reaches its statement
    neighbours_are_as_bad = False  # inputs next to a failing one pass only by luck, so a right fix refuses them
    run_share = 1.0  # of a search's runs; less where a failing run is slow

    def __init__(self, failure: Failure, code: Code) -> None:
        self.failure = failure
        self.code = code

    # Where it fires

    @cached_property
    def place(self) -> Place | None:
        return self.trigger_of(self.failure)

    @property
    def identity(self) -> Hashable:
        """Equal for crashes that are the same bug."""
        return family(self.failure.kind), self.place

    def trigger_of(self, fault: Failure) -> Place | None:
        frames = self.firing_frames(fault)
        return frames[0].place if frames else None

    def firing_frames(self, fault: Failure) -> list[Frame]:
        """The stack from the trigger outwards: past the libraries, and past the harness if anything is left."""
        own = list(fault.own_frames)
        start = next((at for at, frame in enumerate(own) if not self.code.is_harness(frame.file)), 0)
        return own[start:]

    def located(self, sample: Sampler) -> Failure:
        """The failure, with its stack cut down to where it really lies."""
        return self.failure

    def request(self, data: bytes) -> RunRequest:
        """A run in which it shows, and which takes no longer than it must."""
        return RunRequest(data, leaks=self.shows_as_leak)

    # Whether another failure is this one

    def outcome(self, run: Run) -> Outcome:
        if any(map(self.matches, run.faults)):
            return "fails"
        return "other" if run.failure or self.sibling(run) else "passes"

    def sibling(self, run: Run) -> Failure | None:
        """The first fault of the run that is akin to this one."""
        return next(filter(self.akin, run.faults), None)

    def matches(self, fault: Failure) -> bool:
        return self.akin(fault) and self.trigger_of(fault) == self.place

    def akin(self, fault: Failure) -> bool:
        """Whether it is this failure or a sibling: the same kind of fault, with the same likely cause."""
        if family(fault.kind) != family(self.failure.kind):
            return False
        theirs = self.trigger_of(fault)
        if self.place is None or theirs is None:
            return self.place is theirs
        return self._shares_cause(fault, self.place, theirs)

    def _shares_cause(self, fault: Failure, ours: Place, theirs: Place) -> bool:
        return theirs.function == ours.function or self._has_same(self._handed_on, fault)

    def _has_same(self, mark: Callable[[Failure], Hashable], fault: Failure) -> bool:
        ours = mark(self.failure)
        return bool(ours) and mark(fault) == ours

    def _handed_on(self, fault: Failure) -> Hashable:
        """One caller that hands the same data to several helpers has the same fault in each."""
        frames = self.firing_frames(fault)
        if len(frames) < 2 or frames[1].function == "main":
            return None
        if fault.error and not self.code.is_harness(frames[1].file):
            return frames[1].function, frames[0].file, fault.error
        allocated = [frame for frame in fault.allocated_at if frame.in_tree]
        if allocated and fault.access:
            return frames[1].function, allocated[0].function, fault.access.write
        return None

    # What a patch must stand up to

    def evasions(self, sizes: Collection[int]) -> list[Evasion]:
        """The usual ways round half a fix. `sizes` are numbers that the patch brings in."""
        return [ways.longer_series, partial(ways.longer_words, room=sizes), ways.other_escapes]

    def is_meant_to_change(self, before: Run, hits: Mapping[Place, int]) -> bool:
        """Whether a right fix may change this passing run's result. `hits` say how often it entered each block."""
        return self.sibling(before) is not None  # a run can survive the fault itself, as it does a bad shift

    def steered_read(self, failing: Sequence[Run]) -> tuple[int, int, bytes] | None:
        """If the input chooses how far past a block a read lands: the least, the most, and the input for the most."""
        return None
