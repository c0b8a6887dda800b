"""What makes the failure happen again."""

import math

from msgspec import Struct

from workbench.facts.failure import Failure

LARGE_BYTES = 64 << 10
MISSED_SHARE = 0.001  # of the failing inputs, that may be taken for passing
MOST_TRIES = 60


class Toolchain(Struct, frozen=True):
    compiler: str  # or interpreter
    sanitize: str = ""

    def __str__(self) -> str:
        return f"{self.compiler} and {self.sanitize}" if self.sanitize else self.compiler


class Reproduction(Struct, frozen=True, kw_only=True):
    toolchain: Toolchain
    failure: Failure
    input: bytes  # the job's, or the one that a search found
    minimised: bytes | None = None
    rate: tuple[int, int] = (1, 1)  # in how many runs of how many it showed

    @property
    def studied(self) -> bytes:
        """The input that is varied. Variants of a large one would be slow, and mostly differ where nothing matters."""
        return self.smallest if len(self.input) > LARGE_BYTES else self.input

    @property
    def is_flaky(self) -> bool:
        return self.rate[0] < self.rate[1]

    @property
    def how_often(self) -> str:
        """To follow the name of the failure."""
        failed, runs = self.rate
        if self.is_flaky:
            return f" in {failed} of {runs} runs, so it is flaky"
        return f" in {failed} of {runs} runs" if runs > 1 else ""

    @property
    def tries(self) -> int:
        """How many runs of an input it takes to say that it passes."""
        if not self.is_flaky:
            return 1
        miss = 1 - self.rate[0] / self.rate[1]
        return min(MOST_TRIES, math.ceil(math.log(MISSED_SHARE) / math.log(miss)))

    @property
    def smallest(self) -> bytes:
        return self.input if self.minimised is None else self.minimised
