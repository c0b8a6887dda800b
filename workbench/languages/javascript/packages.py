"""The installed packages that Node finds from a tree, and the files that the tree's own package loads."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from workbench.runtime.files import is_inside, read_inside

FOLDER = "node_modules"
_ENTRY_FIELDS = ("main", "module", "exports", "imports", "bin")


def package_folders(tree: Path) -> list[Path]:
    """Nearest first. One that is a link is not followed."""
    folders = [parent / FOLDER for parent in (tree, *tree.parents)]
    return [folder for folder in folders if os.access(folder, os.R_OK) and _is_real_folder(folder)]


def link_packages(folders: Sequence[Path], origin: Path, copy: Path) -> None:
    """Give a copy of the tree one node_modules with all of them, since the copy has no such folders above it."""
    merged = copy / FOLDER
    merged.unlink(missing_ok=True)
    for folder in folders:
        for package in _packages_in(folder):
            link = merged / package.relative_to(folder)
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(_target(package, origin, copy, link))


def entry_files(tree: Path) -> list[str]:
    """What package.json says that the package is loaded from."""
    if not is_inside(tree, "package.json"):
        return []
    try:
        manifest = msgspec.json.decode(read_inside(tree, "package.json"), type=dict)
    except (msgspec.DecodeError, RecursionError):
        return []
    return list(_strings([manifest.get(field) for field in _ENTRY_FIELDS]))


def _packages_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(("@", ".bin")) and _is_real_folder(path):
            yield from path.iterdir()
        elif not path.name.startswith(("@", ".bin")):
            yield path


def _target(package: Path, origin: Path, copy: Path, link: Path) -> str:
    """A workspace's own package is a link back into the tree, and the copy's must run."""
    real = Path(os.path.realpath(package))
    if FOLDER in real.parts or not real.is_relative_to(origin):
        return str(package)
    return os.path.relpath(copy / real.relative_to(origin), link.parent)


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _strings(value: object) -> Iterator[str]:
    match value:
        case str():
            yield value
        case dict():
            yield from _strings(list(value.values()))
        case list():
            for item in value:
                yield from _strings(item)
