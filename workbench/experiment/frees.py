"""One leak often needs several frees. Combine the candidates that add one."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.experiment.survival import Entrant, Survival
from workbench.runtime.wire import CHOICES

HOPELESS_INPUTS = 3  # that still leak and that no free helps, after which the rest are not tried
COMPARED = 6


def combined(survival: Survival, entrants: Sequence[Entrant]) -> list[Entrant]:
    """For each input that still leaks, add the free that helps most. Nothing, if one free is all there is to add."""
    frees = [one for one in entrants if one.choices and one.candidate.shape == "lifetime"]
    if not frees:
        return []
    chosen: list[Entrant] = []
    hopeless = 0
    for data in survival.leaking:
        if not _stop_leaks(survival, frees, chosen, data):
            hopeless += 1
        if hopeless == HOPELESS_INPUTS:
            break
    return [_joined(chosen)] if len(chosen) > 1 else []


def _stop_leaks(survival: Survival, frees: list[Entrant], chosen: list[Entrant], data: bytes) -> bool:
    """Add to `chosen` until this input leaks nothing, and say whether it came to that."""
    unchanged = replace(frees[0], choices=())
    while len(chosen) < CHOICES:
        [run] = survival.under_each([_joined(chosen) if chosen else unchanged], data)
        if not run.leaked:
            return True
        best = _best_addition(survival, [one for one in frees if one not in chosen], chosen, data, run.leaked)
        if best is None:
            break
        chosen.append(best)
    return False


def _best_addition(
    survival: Survival, options: list[Entrant], chosen: list[Entrant], data: bytes, leaked: int
) -> Entrant | None:
    together = {option: _joined([*chosen, option]) for option in options}
    runs = dict(zip(options, survival.under_each(list(together.values()), data), strict=True))
    helpful = [option for option, run in runs.items() if not run.failure and run.leaked < leaked]
    helpful.sort(key=lambda option: runs[option].leaked)
    # One input cannot tell a general destructor from one that happens to suit it.
    helpful[:COMPARED] = sorted(helpful[:COMPARED], key=lambda option: survival.leaked_in_all(together[option]))
    return next((option for option in helpful if survival.is_harmless(together[option])), None)


def _joined(entrants: Sequence[Entrant]) -> Entrant:
    first = entrants[0]
    if len(entrants) == 1:
        return first
    ordered = sorted(entrants, key=lambda one: one.choices)  # as the switchboard runs them
    pieces = tuple(piece for one in ordered for piece in one.candidate.pieces)
    summary = f"{first.candidate.summary}, and {len(entrants) - 1} more"
    likeliest = min((one.candidate for one in entrants), key=lambda one: one.order)
    candidate = replace(likeliest, pieces=pieces, written=(), summary=summary, spec=first.candidate.spec)
    return Entrant(candidate, first.program, tuple(one.choices[0] for one in ordered))
