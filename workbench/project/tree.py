"""Find the tree that a report's frames belong to, without walking any folder."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from workbench.errors import BadInput
from workbench.facts.failure import Failure, Frame
from workbench.home import holds_home
from workbench.project.config import NAME
from workbench.reports.paths import is_system, path_parts

FILES = 8  # the innermost few files tell trees apart
CHILDREN = 200  # folders looked at beside the report; more than that is no place where a checkout was just made
DEPTH = 16  # folders of a reported path that are tried
_PROJECT_FILES = (NAME, ".git", "pyproject.toml", "setup.py", "package.json", "go.mod", "pom.xml", "build.gradle")


def find_tree(failure: Failure | None, near: Path) -> Path:
    files = _named_files(failure.frames) if failure else []
    here = Path.cwd()
    best = max(_candidates(here, near.resolve(), files), key=lambda folder: _fit(folder, files), default=here)
    if _fit(best, files)[0]:
        return best
    if not files or _is_project(here):
        return here
    raise BadInput(f"No folder near here has the report's {files[0]}.", "Name the tree with --src.")


def _named_files(frames: tuple[Frame, ...]) -> list[str]:
    files = (frame.file for frame in frames if frame.file and not is_system(frame))
    return list(dict.fromkeys(files))[:FILES]


def _candidates(here: Path, near: Path, files: list[str]) -> Iterator[Path]:
    """In order of preference. A folder that only the report names must look like a project."""
    local = [Path(file).parent for file in files if Path(file).is_absolute() and os.path.lexists(file)]
    above: list[Path] = []
    for start in (here, near, *local):
        above += filter(_is_project, (start, *start.parents))
    for folder in dict.fromkeys((here, near, *_children(here), *_children(near), *above)):
        if not holds_home(folder):
            yield folder


def _children(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return sorted(islice((path for path in folder.iterdir() if path.name[0] != "." and path.is_dir()), CHILDREN))
    return []


def _is_project(folder: Path) -> bool:
    from workbench.project.native.systems import SYSTEMS  # slow to load, and the app has yet to open

    return any(os.path.lexists(folder / name) for name in (*_PROJECT_FILES, *(system.file for system in SYSTEMS)))


def _fit(folder: Path, files: list[str]) -> tuple[int, bool, bool, int]:
    """Most files first. Of nested projects, the outer one agrees with more of each path."""
    lengths = [_longest_suffix(folder, path_parts(file)[-DEPTH:]) for file in files]
    project = _is_project(folder)
    return sum(map(bool, lengths)), os.path.lexists(folder / NAME), project, sum(lengths) if project else 0


def _longest_suffix(folder: Path, parts: tuple[str, ...]) -> int:
    return next((n for n in range(len(parts), 0, -1) if os.path.lexists(folder.joinpath(*parts[-n:]))), 0)
