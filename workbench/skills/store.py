"""The three folders of skills. The files are the only record, so a hand edit is seen at once."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from workbench.errors import BadInput
from workbench.facts.state import Learned
from workbench.home import home
from workbench.skills.record import NAME, STORES, Skill, parse

LARGEST_BYTES = 1 << 20


class Listing(NamedTuple):
    skills: list[Skill]  # by store, then by name
    broken: list[str]  # a sentence for each file that was skipped


def list_skills() -> Listing:
    listing = Listing([], [])
    for path in _files():
        try:
            listing.skills.append(_load(path))
        except BadInput as error:
            listing.broken.append(f"Skipped {path}. {error}")
    return listing


def find_skill(name: str) -> Skill:
    """By its name, or by a start of it that no other shares."""
    return _load(_find(name))


def remove_skill(name: str) -> Path:
    """Named as for `find_skill`. A broken one can be removed too."""
    path = _find(name)
    with _explained(path):
        path.unlink()
    return path


def sync_learned(before: Sequence[Learned], after: Sequence[Learned]) -> None:
    """Make the folders follow a session from one state to the next, forwards or in an undo.

    A file that the session did not write, or that was edited by hand since, is not the session's to delete.
    """
    old, new = ({_path_of(skill): skill.text for skill in skills} for skills in (before, after))
    for path, text in old.items():
        with _explained(path):
            if path not in new and path.is_file() and path.read_bytes() == text.encode():
                path.unlink()
    for path, text in new.items():
        with _explained(path):
            if old[path] != text if path in old else not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                unfinished = path.with_suffix(f".{os.getpid()}.tmp")
                unfinished.write_bytes(text.encode())
                unfinished.replace(path)


def _path_of(skill: Learned) -> Path:
    if skill.store not in STORES or not NAME.fullmatch(skill.name):  # a session may come from anyone
        raise BadInput(f"{skill.store}/{skill.name} is not a skill's name.")
    return home() / "skills" / skill.store / f"{skill.name}.md"


def _files() -> list[Path]:
    return [path for store in STORES for path in sorted((home() / "skills" / store).glob("[!.]*.md"))]


def _find(name: str) -> Path:
    starting = [path for path in _files() if name and path.name.startswith(name)]
    found = [path for path in starting if path.stem == name] or starting
    if not found:
        raise BadInput(f"No skill is named {name}.", "`workbench skills list` shows them all.")
    if len(found) > 1:
        names = ", ".join(path.stem for path in found[:5])
        raise BadInput(f"{len(found)} skills start with {name}.", f"Name one, such as: {names}.")
    return found[0]


def _load(path: Path) -> Skill:
    with _explained(path):
        if not path.is_file() or path.stat().st_size > LARGEST_BYTES:
            raise BadInput(f"The skill {path.stem} is not a file of at most {LARGEST_BYTES >> 20} MiB.")
        return parse(path.stem, path.parent.name, path.read_text(encoding="utf-8", errors="replace"))


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be used: {error.strerror}.", "Mend it, or set WORKBENCH_HOME.") from error
