"""Reading, writing and removing inside a tree that may hold links to anywhere."""

import os
import shutil
import stat
from pathlib import Path

from workbench.errors import BadInput


def is_inside(tree: Path, file: str) -> bool:
    """Whether it is a plain file of the tree, once links are followed."""
    path = (tree / file).resolve()
    return path.is_relative_to(tree.resolve()) and path.is_file()


def read_inside(tree: Path, file: str) -> bytes:
    if not is_inside(tree, file):
        raise BadInput(f"{file} is not in the tree, or git ignores it.", "Check --src and the path.")
    return (tree / file).read_bytes()


def put(tree: Path, file: str, data: bytes | None) -> None:
    """Replace or delete a file, without writing through any link that the tree or its build has planted."""
    check_folder(tree, file)
    path = tree / file
    mode = 0o644
    if path.is_file() and not path.is_symlink():
        mode = stat.S_IMODE(path.stat().st_mode)
    path.unlink(missing_ok=True)
    if data is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(mode)


def check_folder(tree: Path, file: str) -> None:
    if not (tree / file).parent.resolve().is_relative_to(tree.resolve()):
        raise BadInput(f"{file} leads outside the tree.")


def copy_file(old: Path, new: Path) -> None:
    """A link stays a link. Times are kept, so that a build regenerates nothing."""
    shutil.copy2(old, new, follow_symlinks=False)
    if not new.is_symlink():
        new.chmod(new.stat().st_mode | stat.S_IWUSR)


def remove(folder: Path) -> None:
    """Also if a program has locked the folders in it."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        _unlock(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _unlock(root: Path) -> None:
    root.chmod(0o700)
    for parent, folders, _ in os.walk(root):
        for name in folders:
            path = Path(parent, name)
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | stat.S_IRWXU)
