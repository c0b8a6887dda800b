"""Git in someone else's repository, whose config can name programs to run.

Callers keep to plumbing that touches no file of the work tree, so no filter or diff driver starts.
Hooks, the file monitor and the fetching of missing objects are turned off here.
"""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from workbench.diffs.apply import normalise
from workbench.diffs.hunks import AlreadyApplied
from workbench.errors import BadInput

SECONDS = 60


def git(root: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    line = ["git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-C", str(root), *arguments]
    offline = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    try:
        done = subprocess.run(
            line, input=stdin, capture_output=True, timeout=SECONDS, env={**os.environ, **offline, **(env or {})}
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BadInput(f"git could not be run: {error}.", "Run `workbench doctor`.") from error
    if done.returncode:
        raise BadInput(f"git {arguments[0]} failed in {root}.", detail=done.stderr.decode(errors="replace"))
    return done.stdout


def commit_diff(root: Path, revision: str) -> bytes:
    """What a commit changes under `root`, which must not have that change yet."""
    try:
        commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except BadInput as error:
        raise BadInput(f"{revision} is neither a file nor a commit in {root}.", "Check --patch.") from error
    diff = git(root, "diff-tree", "-p", "--no-ext-diff", "--no-textconv", "--relative", f"{commit}^", commit)
    try:
        return normalise(root, diff)
    except AlreadyApplied as error:
        raise BadInput(
            f"The tree already has the commit {revision}, so the failure cannot be seen in it.",
            f"Run `git worktree add ../before {commit[:12]}^` and give that folder as --src.",
        ) from error
