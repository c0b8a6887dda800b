"""The tree as it was when a session began. All that is read, shown or built comes from here.

It holds nothing that git ignores, so whatever reads only the snapshot can give none of that away.
"""

import contextlib
import filecmp
import os
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec

from workbench.errors import BadInput
from workbench.runtime.files import copy_file, remove
from workbench.runtime.survey import survey

Stamp = tuple[int, int, int, int]  # as git tells that a file is unchanged: its inode, size and two times


class Manifest(msgspec.Struct, frozen=True):
    """Names are bytes, since not every file's name is UTF-8."""

    origin: bytes
    stamps: dict[bytes, Stamp]  # of the engineer's files, as they were copied
    ignored: list[bytes]
    packages: list[bytes]


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root = folder / "files"

    @classmethod
    def take(cls, origin: Path, folder: Path, earlier: Iterable["Snapshot"] = ()) -> Self:
        """It appears whole or not at all. A file that an earlier snapshot has is shared with it, and not copied."""
        partial = cls(folder.with_name(f".{folder.name}.{os.getpid()}"))
        try:
            partial._fill(origin, next((one for one in earlier if one._is_of(origin)), None))
            partial.folder.rename(folder)
        except OSError as error:
            raise _not_copied(origin, error) from error
        finally:
            remove(partial.folder)
        return cls(folder)

    def cloned(self, folder: Path) -> "Snapshot":
        """The same tree for another session. The two share their files."""
        partial = folder.with_name(f".{folder.name}.{os.getpid()}")
        try:
            shutil.copytree(self.folder, partial, symlinks=True, copy_function=os.link)
            partial.rename(folder)
        except OSError as error:
            raise BadInput(f"{self.folder} cannot be copied.", "Check the disk that WORKBENCH_HOME is on.") from error
        finally:
            remove(partial)
        return Snapshot(folder)

    @property
    def exists(self) -> bool:
        return self.folder.is_dir()

    @property
    def origin(self) -> Path:
        """The engineer's own tree, which may have moved on."""
        return Path(os.fsdecode(self._manifest.origin))

    @property
    def ignored(self) -> list[str]:
        return list(map(os.fsdecode, self._manifest.ignored))

    @property
    def packages(self) -> list[Path]:
        paths = (self.origin / os.fsdecode(name) for name in self._manifest.packages)
        return [path for path in paths if path.is_dir()]

    def moved_on(self) -> list[str]:
        """Its files that the engineer has since changed or removed."""
        stamps = self._manifest.stamps.items()
        return [os.fsdecode(name) for name, stamp in stamps if not self._is_unchanged(os.fsdecode(name), stamp)]

    def _is_unchanged(self, file: str, stamp: Stamp) -> bool:
        theirs, ours = self.origin / file, self.root / file
        try:
            if _stamp(theirs) == stamp:
                return True
            if ours.is_symlink():
                return theirs.readlink() == ours.readlink()
            return filecmp.cmp(theirs, ours, shallow=False)
        except OSError:
            return False

    def _is_of(self, origin: Path) -> bool:
        try:
            return self.origin == origin
        except BadInput:
            return False

    def _fill(self, origin: Path, earlier: "Snapshot | None") -> None:
        found = survey(origin)
        self.root.mkdir(parents=True)
        for folder in found.folders:
            (self.root / folder).mkdir()
        stamps = {}
        for file in found.files:
            with contextlib.suppress(FileNotFoundError):  # an editor's own file, gone since the survey
                stamp = _stamp(origin / file)
                if not (earlier and earlier._share(file, stamp, self.root / file)):
                    copy_file(origin / file, self.root / file)
                stamps[os.fsencode(file)] = stamp
        ignored = list(map(os.fsencode, found.ignored))
        manifest = Manifest(os.fsencode(origin), stamps, ignored, list(map(os.fsencode, found.packages)))
        (self.folder / "manifest").write_bytes(msgspec.msgpack.encode(manifest))

    def _share(self, file: str, stamp: Stamp, target: Path) -> bool:
        if self._manifest.stamps.get(os.fsencode(file)) != stamp:
            return False
        try:
            os.link(self.root / file, target, follow_symlinks=False)
        except OSError:  # as when its session is being removed
            return False
        return True

    @cached_property
    def _manifest(self) -> Manifest:
        try:
            return msgspec.msgpack.decode((self.folder / "manifest").read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError) as error:
            raise BadInput(f"The session's copy of the tree, {self.folder}, is damaged.", "Start anew.") from error


def _stamp(path: Path) -> Stamp:
    found = path.lstat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _not_copied(origin: Path, error: OSError) -> BadInput:
    if isinstance(error, PermissionError) and Path(error.filename).is_relative_to(origin):
        return BadInput(f"{error.filename} cannot be read.", "Make it readable, or have git ignore it.")
    return BadInput(f"{origin} cannot be copied: {error.strerror}.", "Check the disk that WORKBENCH_HOME is on.")
