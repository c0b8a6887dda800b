"""A real terminal."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.support import PATIENCE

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

    def stop(self):
        subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True)

    def press(self, *keys, then):
        self("send-keys", *keys)
        deadline = time.monotonic() + PATIENCE
        while then not in (screen := self("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"No {then!r} in:\n{screen}"
            time.sleep(0.05)
        return screen
