"""Writing into a folder that the user names, without losing anything of theirs.

A hidden ledger in the folder has the name and the hash of each file that the workbench wrote there. A file is replaced
or removed only while it matches the ledger.
"""

import contextlib
import fcntl
import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from workbench.errors import BadInput

LEDGER = ".workbench-ledger"
_STAGING = f"{LEDGER}.partial"  # a folder, for files that are not whole yet

# For each name, the hashes that its file may have: two while it is being replaced, and none for a folder.
Ledger = dict[str, list[str]]


def written_in(folder: Path) -> set[str]:
    """The names in the folder that the workbench wrote, edited since or not, and the ledger's own."""
    ledger = _read(folder)
    if not ledger:
        return set()
    return {name for name in (*ledger, LEDGER, _STAGING) if os.path.lexists(folder / name)}


def unchanged_in(folder: Path) -> set[str]:
    """The files in the folder that are as the workbench wrote them."""
    return {name for name, hashes in _read(folder).items() if _hash_of(folder / name) in hashes}


def check(folder: Path, names: Iterable[str]) -> None:
    """Refuse, if writing one of these names would replace something that is not the workbench's to replace."""
    ledger = _read(folder)
    for name in sorted(names):
        path = folder / name
        if os.path.lexists(path) and _hash_of(path) not in ledger.get(name, []):
            reason = "has been edited since the workbench wrote it" if name in ledger else "is not the workbench's own"
            raise BadInput(f"{path} is in the way: it {reason}.", "Move it away, or choose another place.")


def write(folder: Path, files: Mapping[str, bytes], stale: Collection[str] = ()) -> list[Path]:
    """Write the files, which appear in the order given. Then remove those of `stale` that are own and unchanged."""
    with _held(folder):
        check(folder, files)
        for name, data in files.items():
            _stage(folder, name, data)
        before = _read(folder)
        hashes = {name: [hashlib.sha256(data).hexdigest()] for name, data in files.items()}
        # Both versions are in the ledger while the files move, so that a kill leaves none that looks foreign.
        _save(folder, before | {name: [*before.get(name, []), *new] for name, new in hashes.items()})
        for name in files:
            (folder / _STAGING / name).replace(folder / name)
        for name in unchanged_in(folder).intersection(stale).difference(files):
            (folder / name).unlink()
        _save(folder, _present(folder, before | hashes))
    return [folder / name for name in files]


def write_file(path: Path, data: bytes) -> None:
    """Write one file that the user named. A pipe or a device, such as /dev/stdout, is written to as it is."""
    if _is_stream(path):
        with explained(path), path.open("ab") as stream:
            stream.write(data)
    else:
        write(path.parent, {path.name: data})


def check_file(path: Path) -> None:
    """Refuse now what `write_file` would refuse."""
    if not _is_stream(path):
        check(path.parent, [path.name])


def set_aside(folder: Path, names: Collection[str]) -> Path:
    """Move these files, in the order given, into a new subfolder, and give that."""
    with _held(folder):
        numbered = (folder / f"earlier-{number}" for number in itertools.count(1))
        aside = next(path for path in numbered if not os.path.lexists(path))
        ledger: Ledger = _read(folder) | {aside.name: []}
        _save(folder, ledger)
        with _held(aside):
            _save(aside, {name: ledger[name] for name in names if name in ledger})
        for name in names:
            (folder / name).rename(aside / name)
        _save(folder, _present(folder, ledger))
    return aside


def discard(aside: Path, names: Collection[str]) -> None:
    """Remove these from a folder that `set_aside` made, if they are own and unchanged. An empty folder goes too."""
    write(aside, {}, stale=names)
    with explained(aside):
        if not any(aside.iterdir()):
            aside.rmdir()
            write(aside.parent, {})


@contextlib.contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn a failure to write there into a message."""
    try:
        yield
    except OSError as error:
        raise BadInput(
            f"The results cannot be written to {folder}: {error.strerror}.", "Choose another place."
        ) from error


@contextlib.contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Make the folder and its staging folder, and keep other workbenches out of both."""
    with explained(folder), contextlib.ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        shutil.rmtree(folder / _STAGING, ignore_errors=True)  # left by a kill
        (folder / _STAGING).mkdir()
        stack.callback(shutil.rmtree, folder / _STAGING, ignore_errors=True)
        yield


def _stage(folder: Path, name: str, data: bytes) -> Path:
    path = folder / _STAGING / name
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return path


def _read(folder: Path) -> Ledger:
    """A missing or damaged ledger claims nothing, and none can claim a file in another folder."""
    path = folder / LEDGER
    try:
        ledger = msgspec.convert(json.loads(path.read_bytes()), Ledger) if path.is_file() else {}
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return {}
    return {name: hashes for name, hashes in ledger.items() if "/" not in name and name.strip(".")}


def _save(folder: Path, ledger: Ledger) -> None:
    if ledger:
        _stage(folder, LEDGER, json.dumps(ledger).encode()).replace(folder / LEDGER)
    else:
        (folder / LEDGER).unlink(missing_ok=True)


def _present(folder: Path, ledger: Ledger) -> Ledger:
    return {name: hashes for name, hashes in ledger.items() if os.path.lexists(folder / name)}


def _hash_of(path: Path) -> str | None:
    """None for anything but a plain file that can be read."""
    with contextlib.suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.parent in (Path("/dev"), Path("/dev/fd"))
