"""What every widget may ask of the app: colours, keys and a way to tell the engineer something."""

import asyncio
import os
import time
from typing import cast

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event, Key

import workbench_themes as themes
from workbench.errors import BadInput, WorkbenchError
from workbench_widgets.keys import Keymap, load_keymap
from workbench_widgets.keys.key import action_of
from workbench_widgets.keys.looking import ANYWHERE, MOVING
from workbench_widgets.paint import Painter
from workbench_widgets.text import Span, visible

NOTICE_SECONDS = 4
COMPLAINT_SECONDS = 12
TYPE_AHEAD_SECONDS = 0.4
_APP_ACTIONS = {key.name for key in ANYWHERE}
_ROW_ACTIONS = {key.name for key in MOVING}


class BaseApp(App[None], inherit_bindings=False):
    CSS_PATH = themes.STYLESHEET

    def __init__(self) -> None:
        self._colour = not os.environ.get("NO_COLOR")
        if self._colour:
            os.environ.pop("NO_COLOR", None)  # an empty one asks for nothing, but Textual would obey it
        super().__init__(ansi_color=not self._colour)
        self._complaints: list[WorkbenchError] = []
        self._dialog_due = 0.0
        self.keys = Keymap()
        try:
            self.keys = load_keymap()
        except BadInput as error:
            self._complaints.append(error)
        try:
            self._wear(name := themes.chosen_theme(), themes.load_palette(name))
        except BadInput as error:
            self._complaints.append(error)
            self._wear(themes.DEFAULT, themes.bundled_palette())

    def on_mount(self) -> None:
        if self.keys.changed:
            self.set_keymap(self.keys.changed)
        for error in self._complaints:
            self.complain(error)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key) and not event.is_forwarded:
            await self._catch_up()
            if not self.screen_stack:  # the app has quit meanwhile
                return
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _APP_ACTIONS or not self.screen.is_modal

    def cancel_work(self) -> None:
        raise NotImplementedError

    def expect_dialog(self, expected: bool) -> None:
        self._dialog_due = time.monotonic() + TYPE_AHEAD_SECONDS if expected else 0

    async def _catch_up(self) -> None:
        """A key that is typed ahead waits for the dialog or the focus that the key before it asked for."""
        deadline = time.monotonic() + TYPE_AHEAD_SECONDS
        for _ in range(2):  # a message that has left its queue may not have been handled yet
            await asyncio.sleep(0)
            while (now := time.monotonic()) < deadline and self.screen_stack:
                screen, focused = self.screen, self.screen.focused
                awaited = now < self._dialog_due and not screen.is_modal
                if focused and not (awaited or screen.message_queue_size or focused.message_queue_size):
                    break
                await asyncio.sleep(0.002)

    def change_theme(self, name: str) -> None:
        try:
            self._wear(name, themes.load_palette(name))
            themes.remember_theme(name)
        except BadInput as error:
            self.complain(error)
        for screen in self.screen_stack:
            for widget in screen.query("*"):
                widget.refresh()

    def tell(self, text: str) -> None:
        self.clear_notifications()
        self.notify(visible(text), markup=False, timeout=NOTICE_SECONDS)

    def announce(self, text: str) -> None:
        """News from someone else. It stays longer than an answer to a key."""
        self.notify(visible(text), markup=False, timeout=COMPLAINT_SECONDS)

    def complain(self, error: WorkbenchError) -> None:
        self.notify(visible(str(error)), markup=False, severity="error", timeout=COMPLAINT_SECONDS)

    def hints(self, *pairs: tuple[str, str]) -> list[Span]:
        """Keys with what they do, from pairs of an action's name and a word or two. A click runs the action."""
        spans = []
        for name, words in pairs:
            target = "app" if name in _APP_ACTIONS else "focused" if name in _ROW_ACTIONS else "screen"
            action = f"{target}.{action_of(name)}"
            spans += [Span(f" {self.keys[name]}", "bold accent", action), Span(f" {words} ", "dim", action)]
        return spans

    def _wear(self, name: str, palette: themes.Palette) -> None:
        self.painter = Painter(name, palette, colour=self._colour)
        self.register_theme(theme := self.painter.theme())
        if self.is_running:
            self.theme = theme.name
        else:  # assigning it would have every stylesheet parsed a second time before the first paint
            self.set_reactive(App.theme, theme.name)
            self.stylesheet.set_variables(self.get_css_variables())


def app_of(node: DOMNode) -> BaseApp:
    return cast("BaseApp", node.app)
