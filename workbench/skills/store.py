"""The three folders of skills. The files are the only record, so a hand edit is seen at once."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from workbench.errors import BadInput
from workbench.facts.learned import Learned
from workbench.home import home
from workbench.rewrite import rewrite
from workbench.skills.record import NAME, STORES, Shelf, Skill, parse
from workbench.text import text_of

LARGEST_BYTES = 1 << 20
TEAM = Path(".workbench/skills")  # in the root of a tree
STARTER = Path(__file__).parent / "starter"


class Listing(NamedTuple):
    skills: list[Skill]  # by store, then by name
    broken: list[str]  # a sentence for each file that was skipped


def own_folder() -> Path:
    return home() / "skills"


def list_skills(tree: Path | None = None, *, starter: bool = False) -> Listing:
    """The user's own, then the team's in `tree`, then the starter bank."""
    listing = Listing([], [])
    for shelf, folder in _shelves(tree, starter=starter).items():
        skills, broken = read_folder(folder, shelf)
        listing.skills.extend(skills)
        listing.broken.extend(broken)
    return listing


def read_folder(folder: Path, shelf: Shelf = "own") -> Listing:
    listing = Listing([], [])
    for path in _files(folder):
        try:
            listing.skills.append(_load(path, shelf))
        except BadInput as error:
            listing.broken.append(f"Skipped {path}. {error}")
    return listing


def find_skill(name: str, tree: Path | None = None) -> Skill:
    """By its name, or by a start of it that no other shares."""
    return _load(*_find(name, tree))


def skill_path(name: str, tree: Path | None = None) -> Path:
    """Of one that is to be changed, named as for `find_skill`. It may be broken."""
    path, shelf = _find(name, tree)
    if shelf == "starter":
        raise BadInput(f"{path.stem} is in the starter bank, which is read-only.", "--no-skills leaves it out.")
    if path.is_symlink():
        raise BadInput(f"{path} is a link.", "Replace it with a file.")
    return path


def remove_skill(name: str, tree: Path | None = None) -> Path:
    path = skill_path(name, tree)
    with _explained(path):
        path.unlink()
    return path


def write_skill(folder: Path, store: str, name: str, text: str) -> None:
    path = folder / store / f"{name}.md"
    with _explained(path):
        rewrite({path: text.encode()})


def sync_learned(before: Sequence[Learned], after: Sequence[Learned]) -> None:
    """Make the folders follow a session from one state to the next, forwards or in an undo.

    A file that the session did not write, or that was edited by hand since, is not the session's to delete.
    """
    old = {_path_of(skill): skill.text for skill in before}
    new = {_path_of(skill): skill.text for skill in after}
    for path, text in old.items():
        with _explained(path):
            if path not in new and path.is_file() and path.read_bytes() == text.encode():
                path.unlink()
    for path, text in new.items():
        with _explained(path):
            is_due = old[path] != text if path in old else not path.exists()
            if is_due:
                write_skill(own_folder(), path.parent.name, path.stem, text)


def _path_of(skill: Learned) -> Path:
    if skill.store not in STORES or not NAME.fullmatch(skill.name):  # a session may come from anyone
        raise BadInput(f"{skill.store}/{skill.name} is not a skill's name.")
    return own_folder() / skill.store / f"{skill.name}.md"


def _shelves(tree: Path | None, *, starter: bool) -> dict[Shelf, Path]:
    shelves: dict[Shelf, Path] = {"own": own_folder()}
    if tree and (tree / TEAM).resolve().is_relative_to(tree.resolve()):
        shelves["team"] = tree / TEAM
    return shelves | {"starter": STARTER} if starter else shelves


def _files(folder: Path) -> list[Path]:
    stores = (folder / store for store in STORES if not (folder / store).is_symlink())
    return [path for store in stores for path in sorted(store.glob("[!.]*.md"))]


def _find(name: str, tree: Path | None) -> tuple[Path, Shelf]:
    """The nearest shelf that has one decides."""
    for shelf, folder in _shelves(tree, starter=True).items():
        if starting := [path for path in _files(folder) if name and path.name.startswith(name)]:
            return _only(name, [path for path in starting if path.stem == name] or starting), shelf
    raise BadInput(f"No skill is named {name}.", "`workbench skills list` shows them all.")


def _only(name: str, found: list[Path]) -> Path:
    if len(found) > 1:
        names = ", ".join(path.stem for path in found[:5])
        raise BadInput(f"{len(found)} skills start with {name}.", f"Name one, such as: {names}.")
    return found[0]


def _load(path: Path, shelf: Shelf) -> Skill:
    with _explained(path):
        if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_BYTES:
            raise BadInput(f"The skill {path.stem} is not a file of at most {LARGEST_BYTES >> 20} MiB.")
        return parse(path.stem, path.parent.name, text_of(path.read_bytes(), "replace"), shelf)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be used: {error.strerror}.", "Mend it, or set WORKBENCH_HOME.") from error
