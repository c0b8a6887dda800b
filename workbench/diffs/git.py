"""Git in someone else's repository, whose config can name programs to run.

Callers keep to plumbing that touches no file of the work tree, so no filter or diff driver starts.
Hooks, the file monitor and the fetching of missing objects are turned off here.
"""

import contextlib
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from workbench.diffs.apply import normalise
from workbench.diffs.hunks import AlreadyApplied
from workbench.errors import BadInput

SECONDS = 60
# For a repository of our own. A tree's attributes can then name no filter that the user's config defines.
UNCONFIGURED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class _NoRepository(BadInput):
    pass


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


def head_of(root: Path) -> str:
    try:
        return git(root, "rev-parse", "--verify", "HEAD").decode().strip()
    except BadInput as error:
        if "safe.directory" in error.detail:
            cause = f"Git will not read the repository of {root}, since another user owns it."
            raise BadInput(cause, "If you trust it, add it to safe.directory.", error.detail) from error
        if not error.detail:  # there is no git to run
            raise
        raise _NoRepository(f"{root} is not in a git repository with a commit.", detail=error.detail) from error


def commit_diff(root: Path, revision: str) -> bytes:
    """What a commit changes under `root`, which must not have that change yet."""
    with contextlib.suppress(_NoRepository):
        head_of(root)
    try:
        commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except BadInput as error:
        raise BadInput(f"{revision} is neither a file nor a commit in {root}.", "Check --patch.") from error
    if not git(root, "rev-parse", f"{commit}^@").strip():
        if git(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
            raise BadInput(f"This shallow clone lacks the commit before {revision}.", "Run `git fetch --deepen=1`.")
        raise BadInput(f"{revision} is the first commit, so there is no tree before it.", "Check --patch.")
    diff = git(root, "diff-tree", "-p", "--no-ext-diff", "--no-textconv", "--relative", f"{commit}^", commit)
    try:
        return normalise(root, diff)
    except AlreadyApplied as error:
        raise BadInput(
            f"The tree already has the commit {revision}, so the failure cannot be seen in it.",
            f"Run `git worktree add ../before {commit[:12]}^` and give that folder as --src.",
        ) from error
