"""The cause of a failure, once something has shown it; and what to say while nothing has."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from workbench.facts.contrast import Contrast
from workbench.facts.exploration import Exploration
from workbench.facts.failure import Place
from workbench.facts.repair import FAR_FETCHED, RepairSpec

NAMED = 2  # of the suspects that were ruled out
STRAY_SHARE = 0.1  # a condition that is false in more of the passing runs is no lead


class Cause(Struct, frozen=True):
    """It is shown by the accepted patch, or by an experiment that enforced a condition in the failing run."""

    place: Place
    sentence: str
    shown_by: Literal["experiment", "patch"]


class Mended(Struct, frozen=True):
    """The cause that one diff mends."""

    diff: bytes
    cause: Cause


def confirmed_among(specs: Sequence[RepairSpec]) -> Cause | None:
    for spec in specs:
        if spec.standing == "confirmed":
            return Cause(spec.place, f"{spec.cause} {spec.why}", "experiment")
    return None


def best_suspect(specs: Sequence[RepairSpec]) -> RepairSpec | None:
    """One that is worth an engineer's time: it fits the runs, though no experiment has shown it to be the cause."""
    for spec in specs:
        fits = spec.counts.passing_broken <= STRAY_SHARE * spec.counts.passing
        if spec.standing == "suspect" and spec.score >= FAR_FETCHED and fits:
            return spec
    return None


def unknown(specs: Sequence[RepairSpec], exploration: Exploration, contrast: Contrast) -> str:
    """That the cause is unknown, what was ruled out, and what the engineer can try."""
    serious = [spec for spec in specs if spec.score >= FAR_FETCHED]
    ruled_out = [spec for spec in serious if spec.standing == "ruled out"]
    sentences = [f"Ruled out: {spec.condition} at {spec.place}. {spec.why}" for spec in ruled_out[:NAMED]]
    if not serious and contrast.twin is not None:
        sentences.append("No condition on the probed values tells the failing runs from the passing ones well.")
    return " ".join(["Cause unknown.", *sentences, next_step(specs, exploration, contrast)])


def next_step(specs: Sequence[RepairSpec], exploration: Exploration, contrast: Contrast) -> str:
    if contrast.twin is None:
        return "No run passes: add an input like the failing one that does."
    if spec := best_suspect(specs):
        return f"Decide whether {spec.condition} should hold at {spec.place}, and if so choose that RepairSpec."
    place = contrast.differing or contrast.parting or exploration.trigger
    return f"Compare the failing run with its twin at {place}, and state the condition that should hold."
