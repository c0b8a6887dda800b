"""Memory that is never freed. It is known by where it was allocated."""

from workbench.bugs.bug import Bug
from workbench.facts.failure import Failure, Place


class Leak(Bug):
    shows_as_leak = True

    def _shares_cause(self, fault: Failure, ours: Place, theirs: Place) -> bool:
        """One early way out loses all that its file has allocated."""
        return theirs.file == ours.file


def leak_site(leak: Failure) -> tuple[str, ...]:
    """The allocating function and its caller, which stay the same when a patch moves lines."""
    return tuple(frame.function for frame in leak.own_frames[:2])
