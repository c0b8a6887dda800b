"""What the panes show: the session as the controller last saw it, and where the engineer is looking."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.facts.contrast import Hit, Site
from workbench.facts.failure import Place
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State

if TYPE_CHECKING:
    from workbench_sessions.journal import Entry


@dataclass(frozen=True)
class Snapshot:
    state: State
    history: "tuple[Entry, ...]" = ()  # the entries that led to `state`; undone ones are left out
    busy: bool = False
    visited: Place | None = None  # the function that Explore came to last
    remark: str = ""  # how the last correction fared, or why the work stopped; it outlasts the steps after it
    trouble: str = ""  # an error that left the state as it was
    patched_sites: tuple[Site, ...] | None = None  # values before and after the patch on show, once asked for
    notes: "tuple[Entry, ...]" = ()
    company: str = ""  # who else is here, or that this is a replay

    def notes_at(self, place: Place, expression: str = "") -> list[str]:
        pins = ((one, one.pin) for one in self.notes if one.pin and one.pin.place)
        here = (one for one, pin in pins if str(pin.place) == str(place) and expression in ("", pin.expression))
        return [f"{one.by}: {one.note}".removeprefix(": ") for one in here]

    @property
    def on_show(self) -> Stage:
        """The stage that the last step or correction worked on."""
        worked = (
            entry.stage
            for entry in reversed(self.history)
            if entry.kind != "approve" and (entry.kind, entry.stage) != ("correct", Stage.LEARN)
        )
        return next(worked, self.state.stage)

    @property
    def awaits_approval(self) -> bool:
        return self.on_show.position < self.state.stage.position and self.on_show not in self.state.approved


@dataclass(frozen=True)
class Scene:
    snapshot: Snapshot
    place: Place | None = None
    hit: int | None = None  # the number of the probe's hit on show; None is the last
    site: int | None = None  # which site, if the engineer chose one; else the nearest to `place`
    patched: bool = False  # compare before and after the patch, not crashing and passing

    @property
    def state(self) -> State:
        return self.snapshot.state

    @property
    def sites(self) -> tuple[Site, ...]:
        return (self.snapshot.patched_sites or ()) if self.patched else self.state.contrast.sites

    @property
    def site_on_show(self) -> Site | None:
        if self.site is not None and self.site < len(self.sites):
            return self.sites[self.site]
        if not (place := self.place):
            return None
        near = [site for site in self.sites if site.place.file == place.file]
        near = [site for site in near if not place.function or site.place.function == place.function]
        return min(
            near,
            key=lambda site: (abs(site.place.line - place.line), site.when != "before"),
            default=None,
        )

    def hit_beside(self, distance: int) -> int | None:
        """The number of the kept hit that lies `distance` from the one on show."""
        if not (site := self.site_on_show) or not (site.crashing or site.passing):
            return None
        numbers = sorted({hit.number for hit in (*site.crashing, *site.passing)})
        shown = max(hit.number for hit in site.crashing or site.passing) if self.hit is None else self.hit
        return numbers[min(max(bisect_left(numbers, shown) + distance, 0), len(numbers) - 1)]


def pair_of_hits(site: Site, number: int | None) -> tuple[Hit | None, Hit | None]:
    """The same hit of both runs; a run that did not get so far shows its last."""
    if number is None:
        number = max((hit.number for hit in site.crashing or site.passing), default=0)
    crashing, passing = (
        next((hit for hit in reversed(hits) if hit.number <= number), None) for hits in (site.crashing, site.passing)
    )
    return crashing, passing


def spec_in_force(state: State) -> RepairSpec | None:
    """The RepairSpec behind the patch, which need not be the one that ranked first."""
    return state.patch.spec if state.patch and state.patch.spec else next(iter(state.specs), None)


def patch_on_show(state: State) -> Patch | None:
    """The patch in force or, when all are rejected, the best of those."""
    return state.patch or next(iter(state.patches), None)


def cause_of(state: State) -> Place | None:
    spec = spec_in_force(state)
    return spec.place if spec else None


def place_of_interest(snapshot: Snapshot) -> Place | None:
    """The line that the last step was about."""
    state = snapshot.state
    if cause := cause_of(state):
        return cause
    if snapshot.visited and state.stage is Stage.EXPLORE:
        return snapshot.visited
    if state.exploration.trigger:
        return state.exploration.trigger
    if state.job.fix:
        return next((node.place for node in state.exploration.nodes), None)
    failure = state.failure
    frames = (*failure.frames, *failure.freed_at, *failure.allocated_at) if failure else ()
    return next((frame.place for frame in frames if frame.in_tree), None)


def pane_of_interest(snapshot: Snapshot) -> str:
    """The pane that shows what the last step found."""
    state, stage = snapshot.state, snapshot.on_show
    if (state.problem and state.problem.detail) or snapshot.trouble:
        return "log"
    if stage.position >= Stage.PATCH.position and state.patches:
        return "patch"
    if stage.position >= Stage.SPECIFY.position and state.specs:
        return "spec"
    return "values" if not state.job.fix and stage.position >= Stage.CONTRAST.position else "chain"
