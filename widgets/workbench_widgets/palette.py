"""The command palette: every action, every correction that can be made now, and the themes."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.await_complete import AwaitComplete
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from workbench_themes import DIALOG_STYLESHEET, theme_files
from workbench_widgets.base import app_of
from workbench_widgets.keys.looking import PANES
from workbench_widgets.keys.working import REPAIR
from workbench_widgets.screens.repair import RepairScreen
from workbench_widgets.text import visible


class Palette(CommandPalette):
    CSS_PATH = DIALOG_STYLESHEET

    def dismiss(self, result: None = None) -> AwaitComplete:
        """Only once, like a Dialog."""
        return super().dismiss(result) if self in self.app.screen_stack else AwaitComplete()


class Commands(Provider):
    """Titles are given as Content, since the palette would read a string as markup."""

    async def discover(self) -> Hits:
        for title, note, run in self._commands():
            yield DiscoveryHit(_line(Content(title), note), run, title)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for title, note, run in self._commands():
            score, offsets = matcher.fuzzy_search.match(query, title)
            shown = Content(title)
            for offset in offsets:
                shown = shown.stylize("bold underline", offset, offset + 1)
            if score > 0:
                yield Hit(score, _line(shown, note), run, title)

    def _commands(self) -> Iterator[tuple[str, str, Callable[[], object]]]:
        app, screen = app_of(self.app), self.screen
        if isinstance(screen, RepairScreen):
            for key in (*REPAIR, *PANES):
                yield key.meaning, app.keys[key.name], partial(screen.run_action, key.action)
            for offer in screen.offers():
                yield visible(offer.title), offer.stage.title(), partial(screen.action_correct, title=offer.title)
        for name in theme_files():
            yield visible(f"Theme: {name}"), "in use" * (name == app.painter.name), partial(app.change_theme, name)
        yield "Help", app.keys["help"], partial(app.run_action, "help")
        yield "Quit", app.keys["quit"], app.exit


def _line(title: Content, note: str) -> Content:
    return Content.assemble(title, (f"  {note}", "$primary"))
