"""Whether a failure that a run shows is the one that a report speaks of."""

from itertools import takewhile

from msgspec.structs import replace

from workbench.bugs.bug import family
from workbench.code.source import short_name
from workbench.facts.failure import Failure, Frame
from workbench.reports.source_maps import TYPESCRIPT

INLINED_FRAMES = 3  # that an optimised build may have left out of the report


def agree(reported: Failure, seen: Failure) -> bool:
    theirs = [short_name(frame.function) for frame in reported.own_frames]
    ours = [short_name(frame.function) for frame in seen.own_frames]
    is_same_kind = family(reported.kind) == family(seen.kind)
    if not (ours and any(theirs[:1])) or seen.kind in ("stack-overflow", "hang"):
        return is_same_kind
    if seen.error and seen.error == reported.error and ours[0] in theirs:
        return True  # the tree also has the source of a library that it uses
    if _is_from_a_bundle(reported, seen):
        return True
    if theirs[0] == ours[0]:
        return is_same_kind or _is_relabelled(reported, seen)
    near = [(short_name(frame.function), frame.line) for frame in seen.own_frames[:INLINED_FRAMES]]
    return is_same_kind and (theirs[0], reported.own_frames[0].line) in near


def with_reported_names(seen: Failure, reported: Failure) -> Failure:
    """Runs symbolize the tree alone, but the report can name the library call on top, such as memcpy or free."""
    return replace(
        seen,
        frames=_named(seen.frames, reported.frames),
        allocated_at=_named(seen.allocated_at, reported.allocated_at),
        freed_at=_named(seen.freed_at, reported.freed_at),
    )


def _is_from_a_bundle(reported: Failure, seen: Failure) -> bool:
    """Until the build has made a bundle's map, a report's frames in it have no place. So the words must agree."""
    is_unplaced = not reported.frames[0].in_tree and seen.own_frames[0].file.endswith(TYPESCRIPT)
    return is_unplaced and (reported.error, reported.message) == (seen.error, seen.message)


def _is_relabelled(reported: Failure, seen: Failure) -> bool:
    """AddressSanitizer gives its own name to what another build saw as a signal or as undefined behaviour."""
    return seen.sanitizer == "address" and {reported.kind, seen.kind}.isdisjoint({"memory-leak", "hang"})


def _named(seen: tuple[Frame, ...], reported: tuple[Frame, ...]) -> tuple[Frame, ...]:
    ours = _library_frames(seen)
    theirs = _library_frames(reported)
    if len(ours) != len(theirs) or len(ours) == len(seen):
        return seen
    named = (replace(one, function=one.function or other.function) for one, other in zip(ours, theirs, strict=True))
    return *named, *seen[len(ours) :]


def _library_frames(stack: tuple[Frame, ...]) -> list[Frame]:
    return list(takewhile(lambda frame: not frame.in_tree, stack))
