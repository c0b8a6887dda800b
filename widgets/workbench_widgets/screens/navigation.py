"""Looking around a session: which pane has the focus, and which line, site and hit the panes are about."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, ClassVar

from textual.binding import BindingType
from textual.events import DescendantFocus
from textual.screen import Screen

from workbench.facts.failure import Place
from workbench_sessions.moment import Moment
from workbench_sessions.pairing.messages import Look
from workbench_sessions.steering import Steering
from workbench_widgets.base import app_of
from workbench_widgets.keys import bindings
from workbench_widgets.keys.looking import PANES
from workbench_widgets.layout import PaneLayout
from workbench_widgets.panes.chain import ChainPane
from workbench_widgets.panes.log import LogPane
from workbench_widgets.panes.pane import Pane
from workbench_widgets.panes.patch import PatchPane
from workbench_widgets.panes.skills import SkillsPane
from workbench_widgets.panes.source import SourcePane
from workbench_widgets.panes.spec import SpecPane
from workbench_widgets.panes.story import Lead, StoryPane
from workbench_widgets.panes.values import ValuesPane
from workbench_widgets.rows import RowView
from workbench_widgets.view_state import ViewState, pane_of_interest, place_of_interest


class NavigationScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(PANES)
    AUTO_FOCUS = None
    controller: Steering

    def __init__(self, moment: Moment) -> None:
        super().__init__()
        self.view_state = view_state = ViewState(moment, place_of_interest(moment))
        self.chain, self.source = ChainPane("chain", view_state), SourcePane("source", view_state)
        lower = ValuesPane("values", view_state), SpecPane("spec", view_state), PatchPane("patch", view_state)
        others = SkillsPane("skills", view_state), LogPane("log", view_state), StoryPane("story", view_state)
        self.pane_layout = PaneLayout(self.chain, self.source, *lower, *others)
        self._following = True  # the screen goes where the work is, until the engineer looks elsewhere
        self._interest: tuple[Place | None, str] = (None, "")

    def attempt(self, flow: Callable[[], Awaitable[object]], *, settled: bool = True) -> None:
        raise NotImplementedError

    def _follow(self, moment: Moment, look: Look | None) -> None:
        """The driver, if there is another one, and else the work."""
        if new := moment.notes[len(self.view_state.moment.notes) :]:
            from workbench_widgets.notes import announce

            announce(app_of(self), self.controller, new)
        place, pane = interest = place_of_interest(moment), pane_of_interest(moment)
        if look and look.pane in self.pane_layout.panes:
            place, pane = interest = look.place, look.pane
        self.view_state = replace(
            self.view_state, moment=moment, patched=self.view_state.patched and bool(moment.state.patches)
        )
        moved = (self._following and place != self._interest[0]) or self.view_state.place is None
        self._show(**{"place": place, "site": None, "hit": None} if moved else {})
        if look and self._following:
            self._show(site=look.site, hit=look.hit)
        if moved:
            self.chain.follow(place)
        is_held = self.pane_layout.zoomed and not look  # whoever zooms a pane wants to stay in it
        if self._following and pane != self._interest[1] and not is_held:
            self._bring_up(pane)
        self._interest = interest

    @property
    def pane(self) -> Pane:
        return self.focused if isinstance(self.focused, Pane) else self.chain

    @property
    def look(self) -> Look:
        return Look(str(self.pane.id), self.view_state.place, self.view_state.site, self.view_state.hit)

    @property
    def help(self) -> tuple[str, str, tuple[str, ...]]:
        return self.pane.TITLE, self.pane.HELP, ("Repair", "Panes", "Moving", "Anywhere")

    def _show(self, **changes: Any) -> None:
        self.view_state = replace(self.view_state, **changes)
        for pane in self.pane_layout.panes.values():
            pane.show(self.view_state)
        self._looked()

    def _looked(self) -> None:
        """The pane, line, site or hit may have changed."""

    def _bring_up(self, name: str) -> None:
        self.pane_layout.bring_up(name)
        self.set_focus(self.pane_layout.panes[name], scroll_visible=False)
        self._looked()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if event.widget is self.focused and event.widget.id in self.pane_layout.panes:
            self.pane_layout.bring_up(event.widget.id)

    def on_row_view_moved(self, event: RowView.Moved) -> None:
        self._following = False
        if (place := event.row.place) and event.view.id != "values":
            self._select(place)

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        if place := event.row.place:
            self._select(place)
            self.chain.follow(self.view_state.place)
        if isinstance(event.row.subject, Lead):
            self.action_show(event.row.subject.pane)

    def _select(self, place: Place) -> None:
        self._following = False
        place = self.source.named(place)
        if place != self.view_state.place:
            hit = (
                self.view_state.hit
                if self.view_state.place and place.function == self.view_state.place.function
                else None
            )
            self._show(place=place, site=None, hit=hit)

    def action_show(self, name: str) -> None:
        self._following = False
        self._bring_up(name)

    def action_notes(self) -> None:
        from workbench_widgets.notes import browse

        async def flow() -> None:
            if place := await browse(app_of(self), self.controller):
                self._select(place)
                self.action_show("source")

        self.attempt(flow, settled=False)

    def action_next_pane(self, distance: int = 1) -> None:
        names = list(self.pane_layout.panes)
        self.action_show(names[(names.index(str(self.pane.id)) + distance) % len(names)])

    def action_previous_pane(self) -> None:
        self.action_next_pane(-1)

    def action_zoom(self) -> None:
        self.pane_layout.zoom(not self.pane_layout.zoomed)

    def action_view(self) -> None:
        self.pane.action_view()

    def action_next_site(self, distance: int = 1) -> None:
        if sites := self.view_state.sites:
            current = self.view_state.site_on_show
            index = (sites.index(current) + distance) % len(sites) if current else 0
            self._following = False
            self._show(site=index, place=sites[index].place, hit=None)
            self.chain.follow(sites[index].place)
        self._show_values()

    def action_previous_site(self) -> None:
        self.action_next_site(-1)

    def action_next_hit(self, distance: int = 1) -> None:
        self._show(hit=self.view_state.hit_beside(distance))
        self._show_values()

    def action_previous_hit(self) -> None:
        self.action_next_hit(-1)

    def _show_values(self) -> None:
        if not self.pane_layout.panes["values"].size and self.pane is not self.source:
            self.action_show("values")
