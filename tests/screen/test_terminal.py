"""The installed command in a real terminal."""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.screen.driving import PATIENCE

WORKBENCH = shlex.quote(str(Path(sys.executable).with_name("workbench")))


class Tmux:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *words):
        line = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words]
        # Readline exports a size to the test workers, and an exported size overrides the terminal's.
        env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        return subprocess.check_output(line, text=True, env=env | {"LC_ALL": "C.UTF-8"})

    def start(self, line):
        self("new-session", "-d", "-x", "80", "-y", "24", f"{line}; echo status $?; read _")
        self("set", "-g", "set-clipboard", "on")

    def press(self, *keys, then):
        self("send-keys", *keys)
        deadline = time.monotonic() + PATIENCE
        while then not in (screen := self("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"No {then!r} in:\n{screen}"
            time.sleep(0.05)
        return screen


@pytest.fixture
def tmux(tmp_path_factory):
    terminal = Tmux(tmp_path_factory.mktemp("tmux") / "socket")
    yield terminal
    terminal("kill-server")


def test_the_demo_goes_from_its_crash_to_a_corrected_patch(tmux):
    tmux.start(f"EDITOR=\"sed -i '1i /* by hand */'\" {WORKBENCH} demo")
    tmux.press(then="✖ hex_byte")
    tmux.press("a", then="a approve Reproduce")
    tmux.press("r", then="A apply")
    tmux.press("3", then="passing twin")
    tmux.press("?", then="Help: Values")
    tmux.press("Escape", then="A apply")
    tmux.press("4", "c", "Enter", "C-u", "typed ahead", then="Require      typed ahead")
    tmux.press("Escape", then="[4 RepairSpec]")
    tmux.press("5", "y", then="Copied")
    assert "+++ b/" in tmux("show-buffer")
    tmux.press("e", then="✎")
    tmux.press(then="/* by hand */")
    tmux.press("z", then="Undid your correction")
    tmux("resize-window", "-x", "160", "-y", "48")
    tmux.press(then="ctrl+p palette")
    assert "workbench resume" in tmux.press("q", then="status 0")


def test_no_color_draws_no_colour_and_still_shows_the_cursor(tmux, staged):
    staged.close()
    tmux.start(f"NO_COLOR=1 {WORKBENCH} resume")
    for keys, then in (
        ((), "new_row(row)"),
        (("c",), "enter choose"),
        (("Escape",), "y copy"),
        (("C-p",), "Take one step"),
    ):
        tmux.press(*keys, then=then)
        codes = {
            int(code)
            for codes in re.findall(r"\x1b\[([\d;]+)m", tmux("capture-pane", "-ep"))
            for code in codes.split(";")
        }
        assert 7 in codes, "reverse video"
        assert not codes & {*range(30, 39), *range(40, 49), *range(90, 108)}
