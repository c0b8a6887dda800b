"""Where each pane goes. A small terminal shows three at a time and a large one five; the rest wait as tabs."""

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from workbench_widgets.panes.pane import Pane

LARGE = Size(120, 27)  # of the panes' area: a terminal of 120x32, less the bars
SMALL_SLOTS = (("chain",), ("source",), ("values", "spec", "patch", "skills", "log"))
LARGE_SLOTS = (("chain",), ("source",), ("values",), ("spec", "skills"), ("patch", "log"))
STORY_TABS = ("story", "chain", "source", "values", "spec", "patch")
BESIDE_STORY = 140  # columns from which the source and the values stay in sight beside the story


class PaneLayout(Widget):
    def __init__(self, *panes: Pane) -> None:
        super().__init__(*panes)
        self.panes = {str(pane.id): pane for pane in panes}
        self.zoomed = False
        self._raised = ["story", "patch", "skills", "spec", "log", "values", "source", "chain"]  # the latest is last
        self._arranger = _Arranger()

    @property
    def layout(self) -> Layout:
        return self._arranger

    def bring_up(self, name: str) -> None:
        before = self.places(self.size)
        self._raised.remove(name)
        self._raised.append(name)
        if self.places(self.size) != before:
            self._rearrange()

    def zoom(self, zoomed: bool) -> None:
        self.zoomed = zoomed
        self._rearrange()

    def places(self, size: Size) -> list[tuple[str, tuple[str, ...], Region]]:
        """For each pane in sight: its name, the tabs that share its place, and the place."""
        if self.zoomed:
            return [(self._raised[-1], (self._raised[-1],), size.region)]
        if self._raised[-1] == "story":
            return _with_story(size)
        large = size.width >= LARGE.width and size.height >= LARGE.height
        slots, regions = (LARGE_SLOTS, _large(size)) if large else (SMALL_SLOTS, _small(size))
        return [(max(slot, key=self._raised.index), slot, region) for slot, region in zip(slots, regions, strict=True)]

    def _rearrange(self) -> None:
        self._clear_arrangement_cache()
        self.refresh(layout=True)


class _Arranger(Layout):
    name = "panes"

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        assert isinstance(parent, PaneLayout)
        placements = []
        for name, tabs, region in parent.places(size):
            parent.panes[name].placed(tuple(parent.panes[tab] for tab in tabs), region.width)
            placements.append(WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, parent.panes[name]))
        return placements


def _with_story(size: Size) -> list[tuple[str, tuple[str, ...], Region]]:
    if size.width < BESIDE_STORY or size.height < LARGE.height:
        return [("story", STORY_TABS, size.region)]
    story, right = size.region.split_vertical(size.width * 52 // 100)
    source, values = right.split_horizontal(size.height * 55 // 100)
    return [("story", STORY_TABS, story), ("source", ("source",), source), ("values", ("values",), values)]


def _small(size: Size) -> tuple[Region, ...]:
    top, bottom = size.region.split_horizontal(size.height * 48 // 100)
    return (*top.split_vertical(size.width * 37 // 100), bottom)


def _large(size: Size) -> tuple[Region, ...]:
    top, bottom = size.region.split_horizontal(size.height * 66 // 100)
    chain, right = top.split_vertical(min(size.width * 34 // 100, 64))
    return (chain, *right.split_horizontal(top.height * 55 // 100), *bottom.split_vertical(size.width // 2))
