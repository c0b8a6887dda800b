"""Changing the user's own files at their word: all of them or none, and in nothing but their contents."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

_SPARE = re.compile(r"\.workbench-(?P<pid>\d+)-[0-9a-f]{16}")


def rewrite(contents: Mapping[Path, bytes | None]) -> None:
    """Give each file its new contents, or delete it for None. On an OSError, such as a full disk, all are as before.

    Owner, mode, extended attributes and hard links are kept.
    """
    with contextlib.ExitStack() as undo:
        spares = {path: _spare_beside(path, undo) for path in contents}
        # The slow part comes first and changes nothing, so that a kill seldom falls between two files.
        can_move = {path: _staged(path, spares[path], data) for path, data in contents.items() if data is not None}
        for path, data in sorted(contents.items(), key=lambda item: item[1] is None):
            if data is None:
                path.rename(spares[path])
                undo.callback(spares[path].rename, path)
            elif can_move[path]:
                _move_in(spares[path], path, undo)
            else:
                _overwrite(path, data, undo)
        undo.pop_all()
    for spare in spares.values():
        spare.unlink(missing_ok=True)


def _spare_beside(path: Path, undo: contextlib.ExitStack) -> Path:
    """An unused name in the file's folder, which is made if need be."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)  # another workbench may be making it too
            undo.callback(folder.rmdir)
    _sweep(path.parent)
    spare = path.with_name(f".workbench-{os.getpid()}-{secrets.token_hex(8)}")
    undo.callback(spare.unlink, missing_ok=True)
    return spare


def _sweep(folder: Path) -> None:
    """Remove the spares of workbenches that were killed."""
    for path in folder.glob(".workbench-*-*"):
        if (spare := _SPARE.fullmatch(path.name)) and not Path("/proc", spare["pid"]).exists():
            path.unlink(missing_ok=True)


def _staged(path: Path, spare: Path, data: bytes) -> bool:
    """Write the new contents to the spare, and say whether that can take the file's place with nothing lost."""
    with spare.open("xb") as file:
        if path.exists():
            shutil.copymode(path, spare)  # before it holds anything that only the owner may read
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if not path.exists():
        return True
    old = path.stat()
    try:
        os.chown(spare, old.st_uid, old.st_gid)
    except PermissionError:
        return False
    shutil.copystat(path, spare)
    os.utime(spare)  # or make would take it for unchanged
    return old.st_nlink == 1


def _overwrite(path: Path, data: bytes, undo: contextlib.ExitStack) -> None:
    """Write into the file itself. Its blocks stay its own, so putting the old contents back needs no room."""

    def put(contents: bytes) -> None:
        with path.open("r+b") as file:
            file.write(contents)
            file.truncate()

    undo.callback(put, path.read_bytes())
    put(data)


def _move_in(spare: Path, path: Path, undo: contextlib.ExitStack) -> None:
    if path.exists():
        undo.callback(path.write_bytes, path.read_bytes())
    else:
        undo.callback(path.unlink, missing_ok=True)
    spare.replace(path)
