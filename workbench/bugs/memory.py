"""A bad access: outside an object, after it was freed, or through a wild pointer."""

from collections.abc import Collection, Hashable, Sequence

from workbench.bugs.bug import Bug, Evasion
from workbench.facts.failure import Failure, Place
from workbench.runtime.run import Run

FREEING_FRAMES = 4
# Padding can rightly hold a terminator or a word of look-ahead. Reads that land this far apart are steered.
STEERED_BYTES = 48
STEERED_PLACES = 3


class BadAccess(Bug):
    def evasions(self, sizes: Collection[int]) -> list[Evasion]:
        access = self.failure.access
        if access and access.object_size:
            sizes = [access.object_size, *sizes]
        return super().evasions(sizes)

    def steered_read(self, failing: Sequence[Run]) -> tuple[int, int, bytes] | None:
        by_distance = {distance: run.data for run in failing if (distance := _read_beyond(run.failure)) is not None}
        if len(by_distance) < STEERED_PLACES:
            return None
        least, most = min(by_distance), max(by_distance)
        return (least, most, by_distance[most]) if most - least >= STEERED_BYTES else None

    def _shares_cause(self, fault: Failure, ours: Place, theirs: Place) -> bool:
        return super()._shares_cause(fault, ours, theirs) or self._has_same(_object, fault)


def _object(failure: Failure) -> Hashable:
    """A named variable, or memory that was freed in a known way. Any heap block would be too wide a net."""
    if failure.access and failure.kind.startswith("global"):
        return failure.access.object_name
    return tuple(frame.function for frame in failure.freed_at if frame.in_tree)[:FREEING_FRAMES]


def _read_beyond(failure: Failure | None) -> int | None:
    """How many bytes past the end of its heap block a read lands."""
    if not failure or failure.kind != "heap-buffer-overflow":
        return None
    access = failure.access
    if not access or access.write or access.offset is None or not access.object_size:
        return None
    distance = access.offset - access.object_size
    return distance if distance >= 0 else None
