"""Commands that are not run twice. What one wrote is kept in the cache, by the contents of all that it could read."""

import contextlib
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from workbench.cache import cache_folder, trim_cache
from workbench.runtime.files import check_folder, copy_file, remove
from workbench.runtime.sandbox import Finished, Mount

# Installing or upgrading a package changes at least one of these.
_SYSTEM = tuple(map(Path, ("/etc/ld.so.cache", "/usr/bin", "/usr/include", "/usr/local/bin", "/usr/local/include")))
Stamps = dict[str, tuple[int, int]]  # by name: the inode, and the time of the last change


class Record(msgspec.Struct, frozen=True):
    """Each name starts with the number of its mount. They are bytes, since not every name is UTF-8."""

    output: bytes
    seconds: float
    removed: list[bytes]
    made: list[bytes]  # each folder before what it holds; a file's contents go by its place in this list
    new: list[bytes]  # those of them that got the time at which they were made, oldest first


def key_of(
    line: str, variables: Mapping[str, str], own: Sequence[Mount], installed: Iterable[Path], programs: Iterable[str]
) -> str:
    """The workbench's own folders count by their contents; what is installed, by when it last changed."""
    outside = (*_SYSTEM, *installed, *map(Path, programs))
    changed = [(str(path), path.stat().st_mtime_ns) for path in outside if path.exists()]
    digest = hashlib.sha256(ascii((line, sorted(variables.items()), changed)).encode())
    for mount in own:
        for name, found in _entries(mount.source):
            digest.update(ascii((mount.target, name, found.st_mode)).encode())
            digest.update(_contents_digest(mount.source / name, found))
    return digest.hexdigest()[:32]


def run_once(key: str, folders: Sequence[Path], run: Callable[[], Finished]) -> tuple[Finished, float]:
    """Run a command that writes to `folders`, or leave them as it did before. With the seconds that this has spared.

    A failure is never kept.
    """
    entry = cache_folder() / f"build-{key}"
    with tempfile.TemporaryDirectory(dir=folders[0].parent) as staging:
        if record := _fetched(entry, Path(staging)):
            _replay(record, Path(staging), folders)
            return Finished(0, record.output), record.seconds
    before = _stamps(folders)
    started = _now_in(folders[0].parent)
    finished = run()
    if finished.status == 0:
        with contextlib.suppress(OSError):  # a full disk, or another workbench has just kept the same
            _keep(entry, _record(finished, folders, before, started), folders)
    return finished, 0


def _record(finished: Finished, folders: Sequence[Path], before: Stamps, started: int) -> Record:
    after = _stamps(folders)
    made = [name for name, stamp in after.items() if before.get(name) != stamp]
    times = {name: _path(folders, name).lstat().st_mtime_ns for name in made}
    new = sorted((name for name in made if times[name] >= started), key=lambda name: times[name])
    removed = [name for name in before if name not in after]
    seconds = (_now_in(folders[0].parent) - started) / 1e9
    return Record(finished.output, seconds, *([os.fsencode(name) for name in names] for names in (removed, made, new)))


def _keep(entry: Path, record: Record, folders: Sequence[Path]) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    partial = Path(tempfile.mkdtemp(dir=entry.parent))
    try:
        for number, name in enumerate(map(os.fsdecode, record.made)):
            if not _is_folder(path := _path(folders, name)):
                copy_file(path, partial / str(number))
            else:
                (partial / str(number)).mkdir()
        (partial / "record").write_bytes(msgspec.msgpack.encode(record))
        partial.rename(entry)
    finally:
        remove(partial)
    trim_cache(keep=entry)


def _fetched(entry: Path, staging: Path) -> Record | None:
    """All of it or nothing, since the cache may be trimmed at any moment."""
    try:
        record = msgspec.msgpack.decode((entry / "record").read_bytes(), type=Record)
        shutil.copytree(entry, staging, symlinks=True, dirs_exist_ok=True)
        os.utime(entry)  # so that it is trimmed last
    except (OSError, msgspec.DecodeError):
        return None
    is_whole = all(os.path.lexists(staging / str(number)) for number in range(len(record.made)))
    return record if is_whole else None


def _replay(record: Record, staging: Path, folders: Sequence[Path]) -> None:
    for name in map(os.fsdecode, reversed(record.removed)):
        _clear(folders, name)
    for number, name in enumerate(map(os.fsdecode, record.made)):
        _clear(folders, name)
        (staging / str(number)).rename(_path(folders, name))
    # To a build tool they must look newer than the sources, and each newer than what it was made from.
    now = _now_in(staging)
    for number, name in enumerate(map(os.fsdecode, record.new)):
        os.utime(_path(folders, name), ns=(now, now + number), follow_symlinks=False)


def _clear(folders: Sequence[Path], name: str) -> None:
    number, _, inside = name.partition("/")
    check_folder(folders[int(number)], inside)
    if _is_folder(path := _path(folders, name)):
        remove(path)
    else:
        path.unlink(missing_ok=True)


def _path(folders: Sequence[Path], name: str) -> Path:
    number, _, inside = name.partition("/")
    return folders[int(number)] / inside


def _stamps(folders: Sequence[Path]) -> Stamps:
    return {f"{number}/{name}": _stamp(found) for number, one in enumerate(folders) for name, found in _entries(one)}


def _stamp(found: os.stat_result) -> tuple[int, int]:
    """A folder stays the same whatever is put in it."""
    return (0, 0) if stat.S_ISDIR(found.st_mode) else (found.st_ino, found.st_ctime_ns)


def _entries(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Files, links and folders, in the same order each time."""
    for parent, folders, files in os.walk(root):
        folders.sort()
        for name in sorted([*folders, *files]):
            path = f"{parent}/{name}"
            found = os.lstat(path)
            if stat.S_IFMT(found.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                yield path.removeprefix(f"{root}/"), found


def _contents_digest(path: Path, found: os.stat_result) -> bytes:
    if stat.S_ISLNK(found.st_mode):
        return os.fsencode(path.readlink())
    if stat.S_ISDIR(found.st_mode):
        return b""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _now_in(folder: Path) -> int:
    """By the clock that dates its files, which runs behind the precise one."""
    with tempfile.TemporaryFile(dir=folder) as file:
        return os.fstat(file.fileno()).st_mtime_ns
