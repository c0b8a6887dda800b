"""The only code that changes the user's tree or repository. Both ways need an accepted patch."""

import tempfile
import textwrap
from pathlib import Path

from workbench.diffs import patched_files
from workbench.diffs.git import git
from workbench.diffs.make import make_diff
from workbench.errors import BadInput
from workbench.facts.state import State
from workbench.handover.report import title
from workbench.rewrite import rewrite
from workbench.visible import visible

Changes = dict[str, tuple[bytes | None, bytes | None]]


def apply_to_tree(state: State) -> list[str]:
    """Patch the user's files, and name them."""
    root = Path(state.job.src)
    changes = _changes(state)
    try:
        rewrite({root / path: new for path, (_, new) in changes.items()})
    except OSError as error:
        raise BadInput(f"The patch cannot be written to {root}: {error.strerror}.", "Nothing was changed.") from error
    return list(changes)


def check_branch(root: Path, name: str) -> None:
    """Whether a branch of this name could be made, so that nobody waits for a repair to find out."""
    try:
        git(root, "rev-parse", "--verify", "HEAD")
    except BadInput as error:
        raise BadInput(f"{root} is not in a git repository with a commit.", "Use fix.patch.", error.detail) from error
    try:
        git(root, "check-ref-format", "--branch", name)
    except BadInput as error:
        raise BadInput(f"{name} is not a valid name for a branch.", "Choose another.") from error
    try:
        git(root, "var", "GIT_AUTHOR_IDENT")
    except BadInput as error:
        raise BadInput("Git does not know who you are.", "Set user.name and user.email.", error.detail) from error
    if git(root, "for-each-ref", f"refs/heads/{name}"):
        raise BadInput(f"The branch {name} exists already.", "Choose another name.")


def commit_to_branch(state: State, name: str) -> str:
    """Commit the patch on a new branch from HEAD, and give the commit. The work tree and the index stay as they are."""
    root = Path(state.job.src)
    changes = _changes(state)
    check_branch(root, name)
    head = git(root, "rev-parse", "HEAD").decode().strip()
    entries = b"".join(_index_entry(root, head, path, old, new) for path, (old, new) in changes.items())
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git(root, "read-tree", head, env=index)
        git(root, "update-index", "-z", "--index-info", stdin=entries, env=index)
        tree = git(root, "write-tree", env=index).decode().strip()
    commit = git(root, "commit-tree", "--no-gpg-sign", "-p", head, tree, stdin=_message(state)).decode().strip()
    git(root, "update-ref", f"refs/heads/{name}", commit, "")
    return commit


def _changes(state: State) -> Changes:
    """Refuses a file that is no longer the one that the gates judged the patch on."""
    if not state.accepted:
        raise BadInput("No patch has been accepted.", "Run the session on until one passes the gates.")
    root = Path(state.job.src)
    changes: Changes = {}
    for path, new in patched_files(root, state.accepted.diff).items():
        old = (root / path).read_bytes() if (root / path).exists() else None
        if _identity(path, old, new) not in b"\n" + state.accepted.diff:
            raise BadInput(
                f"{path} has changed since the patch was made.",
                "Write the hand-over, and judge it again with `workbench verify --patch fix.patch`.",
            )
        changes[path] = (old, new)
    return changes


def _identity(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """The lines with which a diff names this file, and its exact contents before and after."""
    return b"\n" + make_diff({path: (old, new)}).partition(b"\n--- ")[0]


def _index_entry(root: Path, head: str, path: str, old: bytes | None, new: bytes | None) -> bytes:
    listed = git(root, "--literal-pathspecs", "ls-tree", "-z", head, "--", path).split(maxsplit=3)
    committed = git(root, "cat-file", "blob", listed[2].decode()) if listed else None
    if old and committed != old and committed == old.replace(b"\r\n", b"\n"):  # git adds the CRs on checkout
        new = new and new.replace(b"\r\n", b"\n")
    elif committed != old:
        raise BadInput(f"{path} differs from the last commit.", "Commit it first, or apply the patch to the tree.")
    blob = git(root, "hash-object", "-w", "--no-filters", "--stdin", stdin=new or b"").strip()
    mode = listed[0] if listed else b"100644"
    if new is None:
        mode = b"0"  # which takes the entry out
    prefix = git(root, "rev-parse", "--show-prefix").removesuffix(b"\n")
    return b"%s %s\t%s%s\0" % (mode, blob, prefix, path.encode(errors="surrogateescape"))


def _message(state: State) -> bytes:
    assert state.accepted
    spec = state.accepted.spec
    failure = state.failure
    passed = ", ".join(gate.name for gate in state.accepted.gates if gate.verdict == "passed")
    paragraphs = [
        spec.cause if spec else "",
        f"This fixes: {failure.headline}." if failure else "",
        f"Gates passed: {passed}.",
    ]
    body = (textwrap.fill(visible(text), 72, break_on_hyphens=False) for text in paragraphs if text)
    return "\n\n".join([" ".join(visible(title(state)).split()), *body]).encode() + b"\n"
