"""Where sessions, skills and scratch folders live, and whose they are."""

import getpass
import os
from pathlib import Path

from platformdirs import user_data_path

from workbench.errors import BadInput


def home() -> Path:
    if chosen := os.environ.get("WORKBENCH_HOME"):
        return Path(chosen).absolute()
    if user_home() is None and not Path(os.environ.get("XDG_DATA_HOME", "")).is_absolute():
        raise BadInput("This user has no home folder.", "Set WORKBENCH_HOME to a folder for sessions and skills.")
    return user_data_path("workbench").absolute()


def user_home() -> Path | None:
    """None for a user id with no $HOME and no passwd entry, as in many containers."""
    try:
        return Path.home()
    except RuntimeError:
        return None


def holds_home(folder: Path) -> bool:
    """Whether the user's whole home folder lies in it."""
    own = user_home()
    return own is not None and own.resolve().is_relative_to(folder.resolve())


def user_name() -> str:
    """The login, or the user id where that has no name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
