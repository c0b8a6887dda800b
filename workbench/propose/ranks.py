"""The rank of a candidate, from how much speaks for it."""

from workbench.experiment.candidate import Rank

_LEAST = {Rank.EVIDENT: 1.25, Rank.FOUNDED: 0.7, Rank.LIKELY: 0.3, Rank.PLAUSIBLE: 0.1}


def rank_of(weight: float) -> Rank:
    return next((rank for rank, least in _LEAST.items() if weight >= least), Rank.UNFOUNDED)
