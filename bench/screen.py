"""How quickly the app answers, measured from outside through a 160x48 terminal.

    python bench/screen.py [REPORT --src DIR --input FILE --build CMD --run CMD]

With no arguments it uses the first demo. It fails if the first paint, which has the report's frames, takes more than
1.5 times that of an empty Textual app, or if fewer than 95% of keys are answered within 50 ms while the search runs.
"""

import fcntl
import itertools
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from workbench.demos import list_demos
from workbench.facts.stage import Stage
from workbench.reports import read_report
from workbench.reports.paths import is_system
from workbench_sessions.journal import Entry, Journal, changes_between
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session

PAINT_RATIO, KEY_SECONDS, KEY_SHARE = 1.5, 0.05, 0.95
PAINTS, KEYS, FRAMES = 9, 200, 10_000
TYPING_GAP = 0.03  # between an answer and the next key
WORKBENCH = [str(Path(sys.executable).with_name("workbench"))]
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""
# Each key with what its answer draws: the frame of the pane that took the focus, or the cursor on its new row.
CURSOR = "▌"
WALK = (
    ("1", "┏━ 1 Call chain"),
    *[("j", CURSOR), ("j", CURSOR), ("k", CURSOR), ("k", CURSOR)],
    ("2", "┏━ 2 Source"),
    *[("j", CURSOR)] * 3,
    *[("k", CURSOR)] * 3,
    ("3", "┏━ 3 Values"),
)
ESCAPE = re.compile(r"\x1b\[[0-9;?<>$ ]*[a-zA-Z]")


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.searching = False

    def press(self, key: str, answer: str) -> float:
        """Seconds from the key to its answer."""
        self.read_for(TYPING_GAP)
        started = time.perf_counter()
        os.write(self._descriptor, key.encode())
        self.wait_for(answer)
        return time.perf_counter() - started

    def wait_for(self, text: str, seconds: float = 30) -> None:
        if not self.read_for(seconds, text):
            sys.exit(f"The app never drew {text!r}.")

    def read_for(self, seconds: float, until: str = "") -> bool:
        deadline, raw, drawn = time.perf_counter() + seconds, b"", ""
        while not (until and until in drawn):
            if not select.select([self._descriptor], [], [], max(deadline - time.perf_counter(), 0))[0]:
                return False
            raw = raw[-200_000:] + os.read(self._descriptor, 1 << 16)
            drawn = ESCAPE.sub("", raw.decode(errors="replace"))
            if footers := re.findall(r"esc cancel|z undo", drawn):
                self.searching = footers[-1] == "esc cancel"
        return True


@contextmanager
def running(argv: list[str]) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
    unset = ("COLUMNS", "LINES", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")  # an installed program has its bytecode
    env = {name: value for name, value in os.environ.items() if name not in unset}
    env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    process = subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=env, start_new_session=True)
    terminal = Terminal(ours)
    try:
        yield terminal
    finally:
        process.terminate()
        while process.poll() is None:
            terminal.read_for(0.05)
        os.close(ours)
        os.close(theirs)


def first_paint(argv: list[str], text: str) -> float:
    started = time.perf_counter()
    with running(argv) as terminal:
        terminal.wait_for(text)
        return time.perf_counter() - started


def paint_ratio(name: str, argv: list[str], text: str = "Call chain") -> bool:
    pairs = [
        (first_paint([sys.executable, "-c", EMPTY_APP], "painted"), first_paint(argv, text)) for _ in range(PAINTS)
    ]
    empty, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"first paint, {name}: {ours / empty:.2f} times an empty app ({ours * 1e3:.0f} ms, {empty * 1e3:.0f} ms)")
    return ours / empty <= PAINT_RATIO


def key_times(argv: list[str], unfold: bool) -> list[float]:
    """Keys pressed during one run, from the end of Reproduce, when the search starts, to its end."""
    times: list[float] = []
    with running(argv) as terminal:
        terminal.wait_for("a approve")
        terminal.press("2", "┏━ 2 Source")
        terminal.press("1", "┏━ 1 Call chain")
        if unfold:
            for key, answer in (("/", "Search this pane"), ("more turns", "more turns"), ("\r", CURSOR), ("\r", "▾ ↻")):
                terminal.press(key, answer)
        terminal.press("3", "┏━ 3 Values")
        terminal.press("r", "esc cancel")
        for key, answer in itertools.islice(itertools.cycle(WALK), 3 * KEYS):
            seconds = terminal.press(key, answer)
            if not terminal.searching:
                break
            times.append(seconds)
    return times


def key_share(name: str, reproduced: Path, unfold: bool = False) -> bool:
    times: list[float] = []
    while len(times) < KEYS:
        copy = reproduced.with_stem(f"keys-{time.monotonic_ns()}")
        copy.write_bytes(reproduced.read_bytes())
        if not (more := key_times([*WORKBENCH, "resume", copy.stem], unfold)):
            sys.exit("The search ended before the first key.")
        times += more
    share = sum(seconds <= KEY_SECONDS for seconds in times) / len(times)
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(
        f"keys during a search, {name}: {share:.1%} of {len(times)} within {KEY_SECONDS * 1e3:.0f} ms "
        f"(median {median * 1e3:.0f} ms, 95th percentile {high * 1e3:.0f} ms)"
    )
    return share >= KEY_SHARE


def reproduce(session: Session) -> Path:
    with closing(session):
        while session.state.stage is Stage.REPRODUCE:
            if problem := session.step().problem:
                sys.exit(problem.cause)
    return find_session(session.name)


def deepened(path: Path) -> Path:
    """The same session with its stack deepened by a recursion; a sanitizer itself prints 250 frames at most."""
    copy = path.with_stem("recursion")
    copy.write_bytes(path.read_bytes())
    with closing(Session.open(copy)) as session:
        state, count = session.state, len(session.entries)
    assert state.reproduction
    failure = state.reproduction.failure
    turns = itertools.islice(itertools.cycle(failure.own_frames[-2:]), FRAMES)
    reproduction = replace(state.reproduction, failure=replace(failure, frames=(*failure.frames, *turns)))
    changes = changes_between(state, replace(state, reproduction=reproduction))
    with closing(Journal(copy)) as journal:
        journal.append(count, Entry(kind="step", stage=Stage.REPRODUCE, changes=changes))
    return copy


def main(arguments: list[str]) -> int:
    if arguments:
        failure = read_report(Path(arguments[0]).read_text())
        assert failure
        frame = [one.function for one in failure.frames if one.line and not is_system(one)][1]
        bare = [arguments[0], "--src", arguments[arguments.index("--src") + 1]]
        results = [
            paint_ratio("the frames of a bare report", [*WORKBENCH, *bare], frame),
            paint_ratio("the frames of the job", [*WORKBENCH, *arguments], frame),
        ]
        session = Session.open(find_session())
    else:
        results = [paint_ratio("the demo", [*WORKBENCH, "demo"])]
        session = Session.create(list_demos()[0].job())
    reproduced = reproduce(session)
    recursion = deepened(reproduced)
    results += [
        paint_ratio(f"{FRAMES:,} frames", [*WORKBENCH, "resume", recursion.stem]),
        key_share("the job" if arguments else "the demo", reproduced),
        key_share(f"{FRAMES:,} frames unfolded", recursion, unfold=True),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        sys.exit(main(sys.argv[1:]))
