"""What Contrast knows: variants on both sides of the failure, and their values at probe sites."""

from typing import Literal

from msgspec import Struct

from workbench.facts.failure import Place


class Variant(Struct, frozen=True, kw_only=True):
    data: bytes
    outcome: Literal["fails", "passes", "other"]  # other: a different failure, which is a finding of its own
    origin: str = ""  # the mutation that made it, or: reported, minimised, corpus, sample, engineer, counterexample
    detail: str = ""  # the headline of another failure
    near: bool = False  # its run reached the trigger
    held_out: bool = False  # kept for Verify; takes no part in making a patch


class Yield(Struct, frozen=True):
    """What one transformation's runs were worth."""

    transformation: str
    runs: int
    near: int  # those that reached the trigger


class Hit(Struct, frozen=True):
    number: int  # counted from 1; a long loop keeps its first and its last hits
    values: tuple[int | None, ...]  # one for each of the site's expressions; None could not be read
    texts: tuple[str, ...] = ()  # as the language prints them, where a number does not say it

    def text(self, index: int) -> str:
        return self.texts[index] if self.texts else ""

    def shown(self, index: int) -> str:
        return self.text(index) or str(self.values[index])


class Spread(Struct, frozen=True):
    """One expression over all variants, as (value, runs) at each run's last hit."""

    failing: tuple[tuple[int, int], ...]
    passing: tuple[tuple[int, int], ...]


class Site(Struct, frozen=True, kw_only=True):
    place: Place
    when: Literal["before", "entry", "exit"] = "before"  # a point probe, or the two ends of a span
    expressions: tuple[str, ...] = ()
    types: tuple[str, ...] = ()  # as the language spells them
    pointers: tuple[bool, ...] = ()  # which values are addresses
    crashing: tuple[Hit, ...] = ()
    passing: tuple[Hit, ...] = ()
    spreads: tuple[Spread, ...] = ()  # one for each expression


class Contrast(Struct, frozen=True, kw_only=True):
    variants: tuple[Variant, ...] = ()
    batches: int = 0
    yields: tuple[Yield, ...] = ()  # of the first batch
    crashing: int | None = None  # the pair on show, as indices into `variants`
    twin: int | None = None
    sites: tuple[Site, ...] = ()  # empty until the probes have run
    parting: Place | None = None  # the first place where the pair's paths part
    only_crashing: tuple[Place, ...] = ()  # lines that one run of the pair reached and the other did not
    only_passing: tuple[Place, ...] = ()
