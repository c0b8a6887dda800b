"""Runaway recursion. It is known by its cycle of calls, since the stack can run out anywhere."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping

from workbench.bugs.bug import Bug, Evasion
from workbench.facts.failure import Failure, Frame, Place
from workbench.mutate import ways
from workbench.runtime.run import Run

RECURRING = 3  # times on the stack
DEEP = 16  # no depth limit in use is lower


class Recursion(Bug):
    has_own_line = False
    run_share = 0.5

    @property
    def identity(self) -> Hashable:
        return self.failure.kind, cycle(self.failure)

    def firing_frames(self, fault: Failure) -> list[Frame]:
        """From the innermost call that recurs, past the leaves."""
        own = list(fault.own_frames)
        functions = cycle(fault)
        innermost = next((frame for frame in own if frame.function in functions), None)
        if innermost is None:
            return super().firing_frames(fault)
        calls = Counter(frame.place for frame in own if frame.function == innermost.function)
        start = next((frame for frame in own if calls[frame.place] >= RECURRING), innermost)
        return own[own.index(start) :]

    def matches(self, fault: Failure) -> bool:
        return self.akin(fault) and cycle(fault) == cycle(self.failure)

    def akin(self, fault: Failure) -> bool:
        return fault.kind == self.failure.kind

    def evasions(self, sizes: Collection[int]) -> list[Evasion]:
        return [ways.other_nests, ways.longer_series]

    def is_meant_to_change(self, before: Run, hits: Mapping[Place, int]) -> bool:
        """A limit on depth refuses deep inputs. A run that seldom entered the cycle cannot have been deep."""
        functions = cycle(self.failure)
        return any(count >= DEEP for place, count in hits.items() if place.function in functions)


def cycle(failure: Failure) -> frozenset[str]:
    """The functions that call each other."""
    if failure.kind != "stack-overflow":
        return frozenset()
    calls = Counter(frame.function for frame in failure.own_frames)
    return frozenset(function for function, count in calls.items() if count >= RECURRING)
