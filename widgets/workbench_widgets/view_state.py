"""What the panes show: the session as the controller last saw it, and where the engineer is looking."""

from bisect import bisect_left
from dataclasses import dataclass

from workbench.facts.contrast import Site
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.moment import Moment

_PANES_OF_TOOLS = {"read": "source", "follow": "chain", "probe": "values", "check": "spec", "submit": "patch"}


@dataclass(frozen=True)
class ViewState:
    moment: Moment
    place: Place | None = None
    hit: int | None = None  # the number of the probe's hit on show; None is the last
    site: int | None = None  # which site, if the engineer chose one; else the nearest to `place`
    patched: bool = False  # compare before and after the patch, not crashing and passing

    @property
    def state(self) -> State:
        return self.moment.state

    @property
    def sites(self) -> tuple[Site, ...]:
        if self.patched:
            return self.moment.patched_sites or ()
        return self.state.contrast.sites or self.state.first_values or ()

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

    def hit_at(self, site: Site) -> int | None:
        """The one that the engineer chose; else, where the pair's values first differ, the hit at which they do."""
        contrast = self.state.contrast
        if self.hit is None and not self.patched and site.place == contrast.differing:
            return contrast.differing_hit
        return self.hit

    def hit_beside(self, distance: int) -> int | None:
        """The number of the kept hit that lies `distance` from the one on show."""
        if not (site := self.site_on_show) or not (site.crashing or site.passing):
            return None
        numbers = sorted({hit.number for hit in (*site.crashing, *site.passing)})
        shown = self.hit_at(site) or max(hit.number for hit in site.crashing or site.passing)
        return numbers[min(max(bisect_left(numbers, shown) + distance, 0), len(numbers) - 1)]


def spec_in_force(state: State) -> RepairSpec | None:
    """The RepairSpec behind the patch, which need not be the one that ranked first."""
    return state.patch.spec if state.patch and state.patch.spec else next(iter(state.specs), None)


def cause_of(state: State) -> Place | None:
    return state.named_cause.place if state.named_cause else None


def place_of_interest(moment: Moment) -> Place | None:
    """The line that the last step was about."""
    state = moment.state
    if (call := moment.last_call) and call.place:
        return call.place
    if cause := cause_of(state):
        return cause
    if spec := spec_in_force(state):
        return spec.place
    if state.contrast.differing:
        return state.contrast.differing
    if moment.visited and state.stage is Stage.EXPLORE:
        return moment.visited
    if state.exploration.trigger:
        return state.exploration.trigger
    if state.job.fix:
        return next((node.place for node in state.exploration.nodes), None)
    failure = state.failure
    frames = (*failure.frames, *failure.freed_at, *failure.allocated_at) if failure else ()
    return next((frame.place for frame in frames if frame.in_tree), None)


def pane_of_interest(moment: Moment) -> str:
    """The pane that shows what the last step found."""
    state, stage = moment.state, moment.on_show
    if (state.problem and state.problem.detail) or moment.trouble:
        return "log"
    if (state.stage is Stage.DONE or state.is_out_of_time) and state.failure:
        return "story"
    if call := moment.last_call:
        return "log" if call.is_wasted else _PANES_OF_TOOLS.get(call.tool, "log")
    if moment.next_call:
        return "log"
    if stage.position >= Stage.PATCH.position and state.patches:
        return "patch"
    if stage.position >= Stage.SPECIFY.position and state.specs:
        return "spec"
    return "values" if not state.job.fix and stage.position >= Stage.CONTRAST.position else "chain"
