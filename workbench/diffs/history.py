"""The engineer's history, read through a repository of our own that borrows its objects.

So nothing is written to theirs, and none of its config is read: no hook, filter or diff driver of its can start.
"""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from workbench.diffs.git import UNCONFIGURED, git, head_of
from workbench.diffs.make import blob_id
from workbench.errors import BadInput
from workbench.facts.history import Commit

_SUBMODULE = b"160000"


class History:
    def __init__(self, tree: Path, folder: Path) -> None:
        """`tree` may be a folder inside the repository. `folder` is made, and is the caller's to remove."""
        self.head = head_of(tree)
        self.prefix = os.fsdecode(git(tree, "rev-parse", "--show-prefix")).removesuffix("\n")
        self._folder = folder
        folder.mkdir()
        self.git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format(self.head)}")
        self._cut = borrow_objects(tree, folder)
        wanted = "--format=create %(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags"
        self.git("update-ref", "--stdin", stdin=git(tree, "for-each-ref", *wanted))
        self.git("update-ref", "--no-deref", "HEAD", self.head)

    def git(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        env = {**UNCONFIGURED, "GIT_DIR": str(self._folder), **(env or {})}
        return os.fsdecode(git(self._folder, *arguments, stdin=stdin, env=env))

    def commits(self, *arguments: str) -> list[str]:
        """As `git rev-list` gives them: the newest first."""
        return self.git("rev-list", "--topo-order", *arguments).split()

    def described(self, commit: str) -> Commit:
        fields = self.git("log", "-1", "--format=%H%x00%s%x00%an%x00%as", commit).strip().split("\0")
        return Commit(*map(_text, fields))

    def parents(self, commit: str) -> list[str]:
        return self.git("rev-parse", f"{commit}^@").split()

    def is_cut_at(self, commit: str) -> bool:
        """Whether a shallow clone lacks its parents."""
        return commit in self._cut

    def has(self, commit: str, ancestor: str) -> bool:
        return not self.commits("-1", ancestor, f"^{commit}")

    def tags_with(self, commit: str) -> tuple[str, ...]:
        """The oldest first."""
        listing = "for-each-ref", "--sort=version:refname", "--sort=creatordate", "--format=%(refname:lstrip=2)"
        return tuple(_text(self.git(*listing, "--contains", commit, "refs/tags")).split())

    def latest_after(self, commit: str) -> str:
        """The tip of the branch or tag that has come furthest since a commit, or nothing."""
        tips = self.git("for-each-ref", "--contains", commit, "--format=%(refname)^{commit}").split()
        ahead = {tip: len(self.commits(tip, f"^{commit}")) for tip in set(self.git("rev-parse", *tips).split())}
        tip = max(sorted(ahead), key=lambda one: ahead[one], default=commit)
        return "" if tip == commit else tip

    def changers(self, commit: str, file: str, first: int, last: int) -> list[str]:
        """The commits that made some lines what they are, the latest first. A renamed file is followed."""
        try:
            log = self.git("log", "--format=%x00%H", f"-L{first},{last}:{self.prefix}{file}", commit)
        except BadInput:  # the commit has no such lines
            return []
        entries = (entry.partition("\n") for entry in log.split("\0")[1:])
        return [one for one, _, diff in entries if not _only_spacing(diff)]

    def blobs(self, commit: str) -> dict[str, bytes]:
        """The tree's files in a commit, each with the name that `blob_id` gives its contents."""
        listing = os.fsencode(self.git("ls-tree", "-r", "-z", f"{commit}:{self.prefix}"))
        entries = (entry.partition(b"\t") for entry in listing.split(b"\0")[:-1])
        files = ((name, about.split()[2]) for about, _, name in entries if not about.startswith(_SUBMODULE))
        return {os.fsdecode(name): blob[: len(blob_id(b""))] for name, blob in files}

    def check_out(self, commit: str, folder: Path) -> None:
        folder.mkdir(parents=True)
        place = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(self._folder / "index")}
        self.git("read-tree", f"{commit}:{self.prefix}", env=place)
        self.git("checkout-index", "--all", "--force", env=place)


def object_format(commit: str) -> str:
    return "sha1" if len(commit) == 40 else "sha256"


def borrow_objects(tree: Path, own: Path) -> list[str]:
    """Let our repository read those of the one that holds `tree`. Gives the commits at which a shallow one ends."""
    common = tree / os.fsdecode(git(tree, "rev-parse", "--git-common-dir")).removesuffix("\n")
    (own / "objects/info").mkdir(exist_ok=True)
    (own / "objects/info/alternates").write_bytes(os.fsencode((common / "objects").resolve()) + b"\n")
    if not (common / "shallow").is_file():
        return []
    return Path(shutil.copy(common / "shallow", own)).read_text().split()


def _text(output: str) -> str:
    return os.fsencode(output).decode(errors="replace")


def _only_spacing(diff: str) -> bool:
    removed, added = (re.findall(rf"(?m)^{sign}(?!{sign}{sign} )(.*)", diff) for sign in ("-", r"\+"))
    return "".join("".join(removed).split()) == "".join("".join(added).split())
