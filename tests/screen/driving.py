"""Drive the app by its keys, and read it by what it draws."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from tests.support import PATIENCE
from workbench_widgets.app import WorkbenchApp


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def words(self):
        """The screen as one line without frames, for sentences that wrap."""
        return " ".join(re.sub(r"[┃│▌▐]", " ", self.text).split())

    @property
    def cursor(self):
        region = self.app.focused.region
        return next((line.partition("▌")[2] for line in self.lines[region.y : region.bottom] if "▌" in line), "")

    @property
    def state(self):
        return self.app.repair.controller.moment.state

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause(0)

    async def fill(self, text):
        """Put text in place of the focused field's."""
        await self.until(lambda: hasattr(self.app.focused, "value"))
        await self.press("end", "ctrl+u")
        self.app.focused.insert_text_at_cursor(text)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.text}"
            assert self.app.is_running
            await asyncio.sleep(0.02)

    async def sees(self, text):
        await self.until(lambda: text in self.words)

    async def rest(self):
        """Wait until no work is in hand and the screen has caught up."""
        repair = self.app.repair
        await self.pilot.pause(0)
        await self.until(
            lambda: not repair.controller.moment.busy and repair.view_state.moment == repair.controller.moment
        )
        await self.until(lambda: "Opening…" not in self.text)
        await self.pilot.pause(0)

    async def find(self, text):
        await self.press("/")
        await self.fill(text)
        await self.press("enter")

    async def choose(self, title):
        await self.sees("enter choose")
        await self.find(title)
        await self.until(lambda: title in self.cursor)
        await self.press("enter")

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text) + 1, y), times=times)
        await self.pilot.pause()


@asynccontextmanager
async def using(session=None, proposal=None, size=(80, 24), *, wait=True):
    app = WorkbenchApp(session, proposal)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(app, pilot)
        if session and wait:
            await user.until(lambda: len(session.entries) > 1)
            await user.rest()
        yield user
