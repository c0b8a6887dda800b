"""How soon an instructor's screen shows what 30 learners do.

    python bench/classroom.py

The learners are another process, on loopback. Each answers about twice a second, faster than any person. An update
is seen when the screen has drawn that learner's row with it. It fails unless 95% are seen within 200 ms.
"""

import asyncio
import os
import random
import sys
import tempfile
import time

import numpy as np

from workbench_sessions.pairing.link import Invitation
from workbench_sessions.workshop.classroom import Attendance, Classroom
from workbench_sessions.workshop.progress import KEPT_WRONG, Progress, Work
from workbench_widgets.workshop import TeachApp

LEARNERS, ANSWERS = 30, 30
WITHIN, SHARE = 0.2, 0.95


async def learn(invitation: Invitation, number: int) -> None:
    """Its clock goes in as the newest wrong answer; all processes of a machine share that clock."""
    work, rng = Work("condition"), random.Random(number)
    attendance = Attendance(invitation, f"learner {number}", Progress(current="one", lessons={"one": [work]}))
    stay = asyncio.create_task(attendance.stay())
    for _ in range(ANSWERS):
        await asyncio.sleep(rng.uniform(0.3, 0.7))
        work.tries, work.wrong = work.tries + 1, [*work.wrong, repr(time.monotonic())][-KEPT_WRONG:]
        await attendance.report()
    await asyncio.sleep(1)
    stay.cancel()


async def learn_all(invitation: Invitation) -> None:
    await asyncio.gather(*(learn(invitation, number) for number in range(LEARNERS)))


async def teach() -> int:
    app, seen = TeachApp(room := Classroom("bench")), dict[str, float]()
    draw = app.board.learners.render_lines

    def drawn(crop: object) -> object:
        strips, now = draw(crop), time.monotonic()
        for learner in room.register.learners.values():
            for sent in learner.progress.lessons["one"][0].wrong:
                seen.setdefault(sent, now - float(sent))
        return strips

    app.board.learners.render_lines = drawn
    async with app.run_test(size=(160, 60)) as pilot:
        await pilot.pause(0.5)
        await pilot.press("escape")
        await (await asyncio.create_subprocess_exec(sys.executable, __file__, str(room.invitation))).wait()
    share = sum(delay <= WITHIN for delay in seen.values()) / (LEARNERS * ANSWERS)
    median, late = np.percentile(list(seen.values()), [50, 95]) * 1e3
    print(f"{share:.1%} of {LEARNERS * ANSWERS} updates seen within 200 ms; median {median:.0f} ms, 95% {late:.0f} ms")
    return int(share < SHARE)


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(asyncio.run(learn_all(Invitation.parse(sys.argv[1]))))
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        sys.exit(asyncio.run(teach()))
