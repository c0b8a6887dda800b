"""A report's frames as it gives them, for the moment before they are matched to the tree."""

from functools import lru_cache
from pathlib import PurePath

from workbench.reports import read_report
from workbench_widgets.text import Line, Span

FRAMES = 40


@lru_cache(1)
def reported_frames(report: str) -> list[Line]:
    failure = read_report(report)
    if not failure:
        return []
    frames = [one for one in failure.frames[:FRAMES] if one.function and one.line]
    places = ([Span(f"   {one.function}"), Span(f"  {PurePath(one.file).name}:{one.line}", "dim")] for one in frames)
    return [[Span(f" {failure.kind}", "bold crashing")], *places]
