"""A patch in the form that is handed over: `git apply` and `patch -p1` both take it in the tree's own folder.

Git reads the paths after a `diff --git` line from the root of the repository, and in a subfolder it skips them all
without a word. It reads those of a plain unified diff from the current folder, so git's own lines are left out.
"""

import os
import re
from pathlib import Path

from workbench.facts.state import State

_FILE = re.compile(
    rb'^diff --git (?P<old>"?a/(?P<path>.+?)"?) (?P<new>"?b/(?P=path)"?)\n'
    rb"(?:(?P<event>new|deleted) file mode \d+\n)?index \S+.\n"
    rb"(?P<names>--- .*\n\+\+\+ .*\n)?",
    re.MULTILINE,
)
_NO_FILE = b"/dev/null"
_NO_FOLDER = b"before"
_NEVER = b"\t1970-01-01 00:00:00 +0000"  # how `diff -N` dates a file that does not exist
_ADD_A_LINE = b"@@ -0,0 +1,1 @@\n+.\n"
_REMOVE_THE_LINE = b"@@ -1,1 +0,0 @@\n-.\n"


def handed_patch(state: State) -> bytes | None:
    """The accepted patch, as fix.patch holds it."""
    return portable(state.accepted.diff, Path(state.job.src)) if state.accepted else None


def portable(diff: bytes, root: Path) -> bytes:
    """`diff` is as `make_diff` writes it, for the tree at `root`."""
    prefix = folder_in_repository(root)
    plain = _FILE.sub(lambda file: _plain_header(file, prefix), diff)
    # Only git's own header deletes an empty file. Those come last, or `patch` would join them to the next file.
    headers = [file[0] for file in _FILE.finditer(diff) if file["event"] == b"deleted" and not file["names"]]
    return plain + re.sub(rb' "?[ab]/', lambda start: start[0] + prefix, b"".join(headers))


def _plain_header(file: re.Match[bytes], prefix: bytes) -> bytes:
    end = b"\t" if b" " in file["path"] else b""
    old = file["old"] + end
    new = file["new"] + end
    missing = _NO_FILE
    if prefix and (file["path"].startswith(prefix) or file["new"].startswith(prefix)):
        # In lib/, git guesses that a/lib/x.c is meant from the root, unless the two names disagree about that.
        old = _NO_FOLDER
        missing = _NO_FOLDER + _NEVER
    changed = _names(old, new)
    created = _names(missing, new)
    deleted = _names(file["old"] + end, _NO_FILE)
    if file["names"]:
        return {b"new": created, b"deleted": deleted}.get(file["event"], changed)
    # A plain diff cannot speak of an empty file. A new one is made with a line, which is then removed.
    if file["event"] == b"new":
        return created + _ADD_A_LINE + changed + _REMOVE_THE_LINE
    return b""


def _names(old: bytes, new: bytes) -> bytes:
    return b"--- %s\n+++ %s\n" % (old, new)


def folder_in_repository(root: Path) -> bytes:
    """Such as `lib/`. Empty at the root of a repository, and outside any."""
    top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), root)
    return b"".join(os.fsencode(part) + b"/" for part in root.relative_to(top).parts)
