"""Each session keeps the tree as it was when it began, in a folder beside its journal."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from workbench.diffs import normalise
from workbench.errors import BadInput
from workbench.facts.state import State
from workbench.runtime.files import is_inside, read_inside, remove
from workbench.runtime.snapshot import Snapshot

SUFFIX = ".tree"
WORK = "work"  # the folder in a snapshot's own that holds the work tree
EARLIER = 20  # the newest snapshots, among which one of the same tree is looked for
NAMED_FILES = 3


def take_snapshot(session: Path, origin: Path) -> Snapshot:
    return Snapshot.take(origin, session.with_suffix(SUFFIX), _newest(session.parent))


def snapshot_of(session: Path, state: State) -> Snapshot:
    """A session of format 1 has none. It gets one now, if the tree still is what its evidence speaks of."""
    snapshot = Snapshot(session.with_suffix(SUFFIX))
    if snapshot.exists:
        return snapshot
    snapshot = take_snapshot(session, Path(state.job.src))
    if not _fits(state, snapshot.root):
        remove(snapshot.folder)
        cause = f"{state.job.src} has changed since this session began, and the session kept no copy of it."
        raise BadInput(cause, "Its evidence can be read. To go on, put the tree back or start a new session.")
    return snapshot


def moved_on(snapshot: Snapshot) -> str:
    """A sentence if the engineer's files are no longer those of the session."""
    files = snapshot.moved_on()
    if not files:
        return ""
    names = ", ".join(files[:NAMED_FILES])
    if len(files) > NAMED_FILES:
        names += f" and {len(files) - NAMED_FILES} more"
    return f"You have changed {names} since this session began. It speaks of the tree as it was then."


def _newest(folder: Path) -> Iterator[Snapshot]:
    times = {}
    for path in folder.glob(f"[!.]*{SUFFIX}"):
        with contextlib.suppress(FileNotFoundError):  # its session is being removed
            times[path] = path.stat().st_mtime_ns
    return map(Snapshot, sorted(times, key=lambda path: -times[path])[:EARLIER])


def _fits(state: State, root: Path) -> bool:
    return _has_trigger(state, root) and all(_is_made_for(patch.diff, root) for patch in state.patches)


def _has_trigger(state: State, root: Path) -> bool:
    trigger = state.exploration.trigger
    if trigger is None:
        return True
    if not is_inside(root, trigger.file):
        return False
    lines = read_inside(root, trigger.file).split(b"\n")[trigger.line - 1 : trigger.line]
    return b"".join(lines).decode(errors="replace").strip() == state.exploration.statement


def _is_made_for(diff: bytes, root: Path) -> bool:
    """A patch names the exact contents of the files that it changes."""
    try:
        return normalise(root, diff) == diff
    except BadInput:
        return False
