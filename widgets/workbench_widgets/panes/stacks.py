"""Fold what is not worth reading in a stack: other people's frames, and the turns of a recursion."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.facts.failure import Frame

LONGEST_CYCLE = 40  # functions in one turn of a recursion
FEWEST_TURNS = 3  # fewer read better in full


class Stretch(NamedTuple):
    start: int
    end: int
    folded: str = ""  # what to say in place of these frames


def stretches(frames: Sequence[Frame]) -> Iterator[Stretch]:
    names = [(frame.function, frame.module) for frame in frames]
    foreign = [not frame.in_tree for frame in frames]
    if all(foreign):  # no tree was matched, and folding would leave nothing
        foreign = [False] * len(frames)
    start = 0
    while start < len(frames):
        end = start
        while end < len(frames) and foreign[end]:
            end += 1
        if end - start > 1:
            yield Stretch(start, end, f"{end - start} library frames")
        elif cycle := _cycle(names, start):
            period, turns = cycle
            end = start + period * turns
            yield Stretch(start, start + period)
            yield Stretch(start + period, end, f"↻ {turns - 1:,} more turns")
        else:
            yield Stretch(start, end := start + 1)
        start = end


def _cycle(names: list[tuple[str, str]], start: int) -> tuple[int, int] | None:
    """The shortest run of functions that repeats from `start`, as its length and its turns."""
    for period in range(1, min(LONGEST_CYCLE, (len(names) - start) // FEWEST_TURNS) + 1):
        end = start + period
        while end < len(names) and names[end] == names[end - period]:
            end += 1
        if (turns := (end - start) // period) >= FEWEST_TURNS:
            return period, turns
    return None
