"""A run that takes time or memory without end."""

from collections.abc import Collection, Hashable, Iterator

from msgspec.structs import replace

from workbench.bugs.bug import Bug, Evasion, Sampler
from workbench.code.syntax import LOOPS, ancestors
from workbench.facts.failure import Failure, Frame
from workbench.mutate.change import Change
from workbench.runtime.wire import RunRequest

SAMPLES = (0.11, 0.13, 0.17, 0.19, 0.23, 0.29)  # seconds; uneven, so that they fall on different parts of a loop
HANG_SECONDS = 0.3  # enough to see what a run that is known to hang does
COPIES = 200
COPIED_BYTES = 1 << 20


class Hang(Bug):
    never_ends = True
    has_own_line = False
    is_decided_by_control = True
    run_share = 0.5

    @property
    def identity(self) -> Hashable:
        return self.failure.kind, self.place and self.place.function

    def located(self, sample: Sampler) -> Failure:
        """It lies in the innermost loop that every sample of the stack is inside."""
        failures = filter(None, (run.failure for run in sample(SAMPLES)))
        stacks = [_outside_in(one.own_frames) for one in failures if one.frames]
        frames = self.failure.own_frames
        for at, frame in enumerate(frames):
            outer = _outside_in(frames[at:])
            if self._is_in_loop(frame) and all(stack[: len(outer)] == outer for stack in stacks):
                return replace(self.failure, frames=frames[at:])
        return self.failure

    def request(self, data: bytes) -> RunRequest:
        return RunRequest(data, seconds=HANG_SECONDS)

    def matches(self, fault: Failure) -> bool:
        return self.akin(fault)

    def akin(self, fault: Failure) -> bool:
        if fault.kind != self.failure.kind:
            return False
        if self.place is None or not fault.own_frames:
            return True
        return any(frame.function == self.place.function for frame in fault.frames)

    def _is_in_loop(self, frame: Frame) -> bool:
        located = self.code.statement(frame.place)
        if not located:
            return False
        _, statement = located
        return statement.type in LOOPS or any(ancestors(statement, *LOOPS))


class RunawayAllocation(Bug):
    neighbours_are_as_bad = True
    run_share = 0.5

    def evasions(self, sizes: Collection[int]) -> list[Evasion]:
        return [*super().evasions(sizes), _many_copies]


def _outside_in(frames: tuple[Frame, ...]) -> list[str]:
    return [frame.function for frame in reversed(frames)]


def _many_copies(data: bytes) -> Iterator[Change]:
    """Parts that each keep within a limit may together not."""
    if len(data) * COPIES <= COPIED_BYTES:
        yield Change("concatenate", 0, len(data), data * COPIES)
