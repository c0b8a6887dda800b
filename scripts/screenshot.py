"""Repair the first demo in the app, and save what it then shows as docs/screenshot.svg."""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from workbench.demos import list_demos
from workbench_sessions.session import Session
from workbench_widgets.app import WorkbenchApp

SIZE = (150, 38)
TARGET = Path(__file__).parents[1] / "docs/screenshot.svg"


async def picture() -> str:
    session = Session.create(list_demos()[0].job())
    app = WorkbenchApp(session)
    async with app.run_test(size=SIZE) as pilot:
        assert app.repair
        await pilot.pause()
        await pilot.press("r")
        while app.repair.controller.moment.busy:
            await pilot.pause(0.2)
        if not session.state.accepted:
            sys.exit(f"The demo was not repaired: {session.state.note}")
        await pilot.pause(0.5)
        return app.export_screenshot(title="workbench demo", simplify=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        os.environ.pop("NO_COLOR", None)
        svg = asyncio.run(picture())
    # The export would fetch a web font.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    TARGET.write_text(svg.replace("Fira Code,", "'DejaVu Sans Mono', Menlo, Consolas,"), encoding="utf-8")
