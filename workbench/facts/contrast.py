"""What Contrast knows: variants on both sides of the failure, and their values at probe sites."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from workbench.facts.case import Expectation
from workbench.facts.failure import Place

Outcome = Literal["fails", "passes", "other"]
Point = tuple[int, int]
UNREADABLE = "unreadable"


class Variant(Struct, frozen=True, kw_only=True):
    data: bytes
    outcome: Outcome  # other: a different failure, which is a finding of its own
    origin: str = ""  # the mutation that made it, or: reported, minimised, corpus, sample, engineer, counterexample
    detail: str = ""  # the headline of another failure
    near: bool = False  # its run reached the trigger
    held_out: bool = False  # kept for Verify; takes no part in making a patch
    expectation: Expectation | None = None  # the engineer's

    @property
    def is_valid(self) -> bool:
        """Whether it is known, or likely, to be a valid input."""
        return self.origin in ("corpus", "sample", "offered as valid")

    @property
    def is_told(self) -> bool:
        """Whether the engineer, a gate or the challenger has pointed to it."""
        return self.origin in ("engineer", "counterexample", "challenger", "offered as valid")


def inputs_of(variants: Iterable[Variant], outcome: str) -> list[bytes]:
    return [variant.data for variant in variants if variant.outcome == outcome]


def mentions(text: str, expression: str) -> bool:
    """Whether the text has the expression whole, and not as the start of a longer one."""
    return expression in text and bool(re.search(rf"(?<![\w.>]){re.escape(expression)}(?![\w.\[]|->)", text))


def _standing(address: str) -> str:
    """What can be compared of an address. Its number differs in any two runs, and its object's size in most."""
    if found := re.fullmatch(r"([+-]\d{1,12}) of (\d{1,12}) (\w+)", address):
        return f"{found[1]} {found[3]}" if int(found[1]) < int(found[2]) else address
    return "set" if address.startswith("0x") else address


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

    def beside(self, other: "Hit") -> "Hit":
        """With the other's values after its own."""
        texts = tuple(one.text(index) for one in (self, other) for index in range(len(one.values)))
        return Hit(self.number, self.values + other.values, texts if any(texts) else ())


class Spread(Struct, frozen=True):
    """One expression over all variants, as (value, runs) at each run's last hit."""

    failing: tuple[tuple[int, int], ...]
    passing: tuple[tuple[int, int], ...]

    @property
    def boundary(self) -> tuple[int, int] | None:
        """The two values between which the runs change sides, if all crashing runs lie on one side."""
        if not (self.failing and self.passing):
            return None
        low, high = sorted(sorted(value for value, _ in side) for side in (self.failing, self.passing))
        return (low[-1], high[0]) if low[-1] < high[0] else None


class Relation(Struct, frozen=True):
    """At the last hit of nearly all crashing runs, and of no passing one, `index` is at least `bound` + `margin`."""

    index: str
    bound: str
    margin: int
    failing: tuple[Point, ...]  # as (index, bound)
    passing: tuple[Point, ...]

    def __str__(self) -> str:
        if self.margin == 1:
            return f"{self.index} > {self.bound}"
        if self.margin:
            return f"{self.index} >= {self.bound} {'+' if self.margin > 0 else '-'} {abs(self.margin)}"
        return f"{self.index} >= {self.bound}"


class Assignment(Struct, frozen=True):
    """A write to a variable, on the way to a site in the same function."""

    variable: str
    line: int
    code: str


class Site(Struct, frozen=True, kw_only=True):
    place: Place
    when: Literal["before", "entry", "exit"] = "before"  # a point probe, or the two ends of a span
    expressions: tuple[str, ...] = ()
    types: tuple[str, ...] = ()  # as the language spells them
    pointers: tuple[bool, ...] = ()  # which values are addresses
    crashing: tuple[Hit, ...] = ()
    passing: tuple[Hit, ...] = ()
    spreads: tuple[Spread, ...] = ()  # one for each expression
    relation: Relation | None = None
    assignments: tuple[Assignment, ...] = ()

    def hits_numbered(self, number: int | None) -> tuple[Hit | None, Hit | None]:
        """That hit of both runs, by default the crashing run's last. A run that lacks it gives its last before."""
        if number is None:
            number = max((hit.number for hit in self.crashing or self.passing), default=0)
        crashing, passing = (
            next((hit for hit in reversed(hits) if hit.number <= number), None)
            for hits in (self.crashing, self.passing)
        )
        return crashing, passing

    def is_pointer(self, index: int) -> bool:
        return index < len(self.pointers) and self.pointers[index]

    def is_condition(self, index: int) -> bool:
        return self.types[index : index + 1] == ("bool",)

    def parts_the_runs(self, index: int) -> bool:
        """Addresses mean nothing from one run to the next."""
        return index < len(self.spreads) and not self.is_pointer(index) and self.spreads[index].boundary is not None

    def shown(self, hit: Hit | None, index: int) -> str:
        if hit is None:
            return "not reached"
        if (value := hit.values[index]) is None:
            return UNREADABLE
        if hit.text(index):
            return hit.text(index)
        if self.is_pointer(index):
            return f"{value % (1 << 64):#x}" if value else "NULL"
        return str(bool(value)).lower() if self.is_condition(index) else str(value)

    def differs(self, crashing: Hit | None, passing: Hit | None, index: int) -> bool:
        ours, theirs = self.shown(crashing, index), self.shown(passing, index)
        if self.is_pointer(index):
            ours, theirs = _standing(ours), _standing(theirs)
        return bool(crashing and passing) and ours != theirs

    def last(self, index: int) -> tuple[str, str]:
        """An expression's value at the last hit of the crashing run, and of the twin."""
        crashing, passing = (self.shown(hits[-1] if hits else None, index) for hits in (self.crashing, self.passing))
        return crashing, passing

    def lines_up_with(self, other: "Site") -> bool:
        """Whether both have the same hits of the same place."""
        ours, theirs = ((one.place, one.when, len(one.crashing), len(one.passing)) for one in (self, other))
        return ours == theirs

    def beside(self, other: "Site") -> "Site":
        """With the other's expressions after its own."""
        return replace(
            self,
            expressions=self.expressions + other.expressions,
            types=self.types + other.types,
            pointers=self.pointers + other.pointers,
            crashing=tuple(map(Hit.beside, self.crashing, other.crashing)),
            passing=tuple(map(Hit.beside, self.passing, other.passing)),
            spreads=self.spreads + other.spreads,
            relation=self.relation or other.relation,
            assignments=self.assignments + other.assignments,
        )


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
    differing: Place | None = None  # the first site where a critical value differs at the same hit of both
    differing_hit: int | None = None

    @property
    def inputs(self) -> list[bytes]:
        return [variant.data for variant in self.variants]

    @property
    def other_failures(self) -> list[str]:
        return sorted({variant.detail for variant in self.variants if variant.outcome == "other"})

    def site_at(self, place: Place) -> Site | None:
        return next((site for site in self.sites if site.place == place), None)

    def with_site(self, new: Site) -> "Contrast":
        """Its values join those that were already read at its place."""
        sites = list(self.sites)
        at = next((at for at, site in enumerate(sites) if site.lines_up_with(new)), None)
        if at is None:
            sites.append(new)
        elif not set(new.expressions) <= set(sites[at].expressions):
            sites[at] = new.beside(sites[at])
        return replace(self, sites=tuple(sites))
