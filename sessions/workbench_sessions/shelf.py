"""Where session files are kept, and finding one again."""

import contextlib
import re
import secrets
import time
from pathlib import Path

from workbench.errors import BadInput
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.home import home
from workbench.runtime.files import remove
from workbench_sessions import snapshots
from workbench_sessions.journal import Journal

SUFFIX = ".session"


def new_session_path(project: str) -> Path:
    folder = home() / "sessions"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    slug = re.sub(r"[^\w-]+", "-", project)[:40].strip("-") or "tree"  # a name must not look like an option
    return folder / f"{slug}-{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(2)}{SUFFIX}"


def recent_sessions() -> list[Path]:
    return sorted((home() / "sessions").glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime_ns)


def find_session(name: str = "") -> Path:
    """The newest session whose name starts with `name`."""
    recent = recent_sessions()
    if found := next((path for path in recent if path.stem.startswith(name)), None):
        return found
    if not recent:
        raise BadInput("There is no session to resume.", "Start one with `workbench REPORT` or `workbench demo`.")
    raise BadInput(f"No session is named {name}.", f"Recent ones: {', '.join(path.stem for path in recent[:5])}.")


def remove_session(path: Path) -> None:
    path.unlink()
    remove(path.with_suffix(snapshots.SUFFIX))


def is_export(path: Path) -> bool:
    with contextlib.closing(Journal(path)) as journal:
        return journal.is_export


def standing(state: State) -> str:
    """One word or two."""
    if state.accepted:
        return "patched"
    if state.job.fix and state.exploration.trigger:
        return "traced"
    if state.is_out_of_time:
        return "unfinished"
    return state.stage.title() if not state.finished else "no patch" if state.stage is Stage.DONE else "stopped"
