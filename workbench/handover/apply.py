"""The only code that changes the user's tree or repository. Both ways need an accepted patch."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from workbench.diffs import patched_files
from workbench.diffs.git import git, head_of
from workbench.diffs.make import blob_id, make_diff
from workbench.diffs.parse import parse
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.facts.state import State
from workbench.reports import read_report
from workbench.reports.paths import TreeIndex
from workbench.rewrite import rewrite
from workbench.runtime.files import is_inside, read_inside

Changes = dict[str, tuple[bytes | None, bytes | None]]


def apply_to_tree(state: State) -> list[str]:
    """Patch the user's files, and name them."""
    root = Path(state.job.src)
    changes = changes_in(root, state, is_resumed=True)
    try:
        rewrite({root / path: new for path, (_, new) in changes.items()})
    except OSError as error:
        raise BadInput(f"The patch cannot be written to {root}: {error.strerror}.", "Nothing was changed.") from error
    return list(changes)


def check_repository(root: Path) -> None:
    head_of(root)
    try:
        git(root, "var", "GIT_AUTHOR_IDENT")
        git(root, "var", "GIT_COMMITTER_IDENT")
    except BadInput as error:
        raise BadInput("Git does not know who you are.", "Set user.name and user.email.", error.detail) from error


def check_branch(root: Path, name: str) -> None:
    """Whether a branch of this name could be made, so that nobody waits for a repair to find out."""
    check_repository(root)
    try:
        git(root, "check-ref-format", "--branch", name)
    except BadInput as error:
        raise BadInput(f"{name} is not a valid name for a branch.", "Choose another.") from error
    if is_taken(root, name):
        raise BadInput(f"The branch {name} exists already.", "Choose another name.")


def is_taken(root: Path, branch: str) -> bool:
    return bool(git(root, "for-each-ref", f"refs/heads/{branch}"))


def check_files(root: Path, files: Mapping[str, bytes | None]) -> None:
    """Whether a change to files with these contents could be committed on top of HEAD."""
    check_repository(root)
    for path, old in files.items():
        folders = (folder for folder in PurePosixPath(path).parents[:-1] if os.path.lexists(root / folder / ".git"))
        if inner := next(folders, None):
            raise BadInput(f"{path} is in the submodule {inner}.", "Apply the patch to the tree, and commit it there.")
        if committed(root, path) not in (old, old and old.replace(b"\r\n", b"\n")):  # git adds the CRs on checkout
            raise BadInput(f"{path} differs from the last commit.", "Commit it first, or apply the patch to the tree.")


def obstacle(job: Job, tree: Path, edited: Sequence[str] = ()) -> str:
    """What would stop a commit of the edited files; or, before there are any, of the one where the report fails."""
    files = list(edited)
    if not files and (failure := read_report(job.report)):
        files = [place.file for place in TreeIndex(tree).in_sources(failure).stack[:1]]
    try:
        check_files(Path(job.src), {file: read_inside(tree, file) if is_inside(tree, file) else None for file in files})
    except BadInput as error:
        return str(error)
    return ""


def committed(root: Path, path: str) -> bytes | None:
    listed = _listed(root, path)
    return git(root, "cat-file", "blob", listed[2].decode()) if listed else None


def commit_to_branch(root: Path, name: str, changes: Changes, message: str) -> str:
    """Commit on a new branch from HEAD, and give the commit. The work tree and the index stay as they are."""
    check_branch(root, name)
    check_files(root, {path: old for path, (old, _) in changes.items()})
    text = git(root, "stripspace", stdin=message.encode(errors="replace"))
    if not text:
        raise BadInput("The message is empty.")
    head = head_of(root)
    entries = b"".join(_index_entry(root, path, old, new) for path, (old, new) in changes.items())
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git(root, "read-tree", head, env=index)
        git(root, "update-index", "-z", "--index-info", stdin=entries, env=index)
        tree = git(root, "write-tree", env=index).decode().strip()
    commit = git(root, "commit-tree", "--no-gpg-sign", "-p", head, tree, stdin=text).decode().strip()
    git(root, "update-ref", f"refs/heads/{name}", commit, "")
    return commit


def changes_in(root: Path, state: State, *, is_resumed: bool = False) -> Changes:
    """Refuses a file that is no longer the one that the gates judged the patch on."""
    if not state.accepted:
        raise BadInput("No patch has been accepted.", "Run the session on until one passes the gates.")
    changes: Changes = {}
    diff = _unapplied(root, state.accepted.diff) if is_resumed else state.accepted.diff
    for path, new in patched_files(root, diff).items():
        old = (root / path).read_bytes() if (root / path).exists() else None
        if _identity(path, old, new) not in b"\n" + state.accepted.diff:
            raise BadInput(
                f"{path} has changed since the patch was made.",
                "Write the hand-over, and judge it again with `workbench verify --patch fix.patch`.",
            )
        changes[path] = (old, new)
    return changes


def _unapplied(root: Path, diff: bytes) -> bytes:
    """Without the files that an apply which was killed has already written. If that is all of them, the whole diff."""
    parts = re.split(rb"(?m)^(?=diff --git )", diff)[1:]
    return b"".join(part for part in parts if not _is_written(root, part)) or diff


def _is_written(root: Path, part: bytes) -> bool:
    """Whether the part's `index OLD..NEW` line names the contents that its file now has."""
    [file] = parse(part)
    path = (file.new or file.old or "").partition("/")[2]
    contents = read_inside(root, path) if is_inside(root, path) else None
    return b".." + blob_id(contents) in part.partition(b"\n--- ")[0]


def _identity(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """The lines with which a diff names this file, and its exact contents before and after."""
    return b"\n" + make_diff({path: (old, new)}).partition(b"\n--- ")[0]


def _listed(root: Path, path: str) -> list[bytes]:
    """Its mode, type and name in HEAD."""
    return git(root, "--literal-pathspecs", "ls-tree", "-z", "HEAD", "--", path).split(maxsplit=3)


def _index_entry(root: Path, path: str, old: bytes | None, new: bytes | None) -> bytes:
    listed = _listed(root, path)
    if new and committed(root, path) != old:
        new = new.replace(b"\r\n", b"\n")
    blob = git(root, "hash-object", "-w", "--no-filters", "--stdin", stdin=new or b"").strip()
    mode = listed[0] if listed else b"100755" if new and new.startswith(b"#!") else b"100644"
    if new is None:
        mode = b"0"  # which takes the entry out
    prefix = git(root, "rev-parse", "--show-prefix").removesuffix(b"\n")
    return b"%s %s\t%s%s\0" % (mode, blob, prefix, path.encode(errors="surrogateescape"))
