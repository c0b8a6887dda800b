"""Sort what a tree holds into the project's own files, installed packages, and what git ignores."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from workbench.code.dialects import dialect_of
from workbench.diffs.git import git
from workbench.errors import BadInput
from workbench.home import home
from workbench.owned import LEDGER, written_in
from workbench.reports.paths import DEPENDENCIES

_HISTORY = {".git", ".hg", ".svn"}


@dataclass
class Survey:
    """Every path is from the tree's root. The workbench's own results are in none of the lists."""

    folders: list[str] = field(default_factory=list)  # each before those inside it
    files: list[str] = field(default_factory=list)  # links too
    ignored: list[str] = field(default_factory=list)  # files, and folders that are ignored whole
    packages: list[str] = field(default_factory=list)  # large and never patched, so they are shown and not copied


def survey(root: Path) -> Survey:
    found = Survey()
    waiting = [(root, _ignored_by_repository(root))]
    while waiting:
        folder, ignored = waiting.pop()
        entries = _entries(folder)
        ignored = _rules_from(folder, {entry.name for entry in entries}, ignored, is_root=folder == root)
        for entry in _worth_keeping(folder, entries):
            path = Path(entry.path)
            name = str(path.relative_to(root))
            if folder == root and _is_packages(path):
                found.packages.append(name)
            elif ignored and path in ignored:
                found.ignored.append(name)
            elif entry.is_dir(follow_symlinks=False):
                found.folders.append(name)
                waiting.append((path, ignored))
            else:
                found.files.append(name)
    return found


def is_ignored(path: Path) -> bool:
    """Whether git ignores this file, in the folder where it lies."""
    folder = path.parent.resolve()
    ignored = _ignored_by_repository(folder)
    if ignored is None and (folder / ".gitignore").exists():
        ignored = _ignored_without_repository(folder)
    return folder / path.name in (ignored or ())


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def _worth_keeping(folder: Path, entries: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    """Without history, sockets and the like, and what the workbench itself has written."""
    unwanted = set(_HISTORY)
    if any(entry.name == LEDGER for entry in entries):
        unwanted |= written_in(folder)
    if folder == home().parent:
        unwanted.add(home().name)
    ordinary = (entry for entry in entries if entry.is_symlink() or entry.is_file() or entry.is_dir())
    return [entry for entry in ordinary if entry.name not in unwanted]


def _is_packages(path: Path) -> bool:
    if path.is_symlink() or not path.is_dir():
        return False
    return path.name in DEPENDENCIES or any(os.path.lexists(path / sign) for sign in ("pyvenv.cfg", "conda-meta"))


def _rules_from(folder: Path, names: set[str], outer: set[Path] | None, *, is_root: bool) -> set[Path] | None:
    """What is ignored from this folder down. None: no rules have been met yet."""
    if ".git" in names and not is_root:  # a submodule has rules of its own
        return _ignored_by_repository(folder)
    if outer is None and ".gitignore" in names:
        return _ignored_without_repository(folder)
    return outer


def _ignored_by_repository(folder: Path) -> set[Path] | None:
    """None outside a repository. One that ignores the folder itself has no say, since the engineer has named it."""
    top = next((one for one in (folder, *folder.parents) if _is_repository(one)), None)
    if top is None:
        return None
    # Named outright, git also reads a repository that belongs to another user.
    place = {"GIT_DIR": str(top / ".git"), "GIT_WORK_TREE": str(top)}
    if folder != top and _ignores(top, folder, place):
        return None
    return _listed(folder, place)


def _is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")  # noqa: PTH113 - these never raise


def _ignores(top: Path, folder: Path, place: dict[str, str]) -> bool:
    try:
        git(top, "check-ignore", "--quiet", "--", f"./{folder.relative_to(top)}", env=place)
    except BadInput:  # its way of saying no
        return False
    return True


def _ignored_without_repository(folder: Path) -> set[Path]:
    """A release's archive has sources that its rules ignore, and no index to say that they are the project's."""
    with tempfile.TemporaryDirectory() as empty:
        place = {"GIT_DIR": empty, "GIT_WORK_TREE": str(folder)}
        git(folder, "init", "--quiet", "--template=", env=place)
        return {path for path in _listed(folder, place) if not path.name.endswith(dialect_of(path.name).suffixes)}


def _listed(folder: Path, place: dict[str, str]) -> set[Path]:
    try:
        listing = git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", env=place)
    except BadInput as error:
        cause = f"git cannot tell what it ignores in {folder}, which must stay private."
        raise BadInput(cause, "Check that `git status` works there.", error.detail or error.cause) from error
    names = {PurePosixPath(os.fsdecode(name)) for name in listing.split(b"\0") if name}
    # git also lists a folder that only happens to hold nothing else. Its files are kept apart.
    around = {parent for name in names for parent in name.parents}
    return {folder / name for name in names - around}
