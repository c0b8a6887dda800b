"""Where sessions, skills and scratch folders live."""

import os
from pathlib import Path


def home() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.environ.get("WORKBENCH_HOME") or data / "workbench").absolute()
