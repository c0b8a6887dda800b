"""A folder of ours and its copy in the container, kept alike by sending what differs.

A shared folder would let one command put a link where the workbench is about to write for another.
"""

import contextlib
import io
import os
import shlex
import shutil
import stat
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from workbench.errors import BadInput
from workbench.runtime.sandbox import limits
from workbench.runtime.sandbox.container.engine import NOBODY, ROOT, Command, Engine

SECOND = 10**9


class Mark(NamedTuple):
    kind: str  # as find's %y: f, d or l
    size: int = 0
    nanoseconds: int = 0


class Mirror:
    """Commands run as nobody. So a copy that root owns is read-only."""

    def __init__(self, engine: Engine, source: Path, target: str, *, writable: bool) -> None:
        self._engine = engine
        self.source = source
        self.target = PurePosixPath(target)
        self.writable = writable
        self._user = NOBODY if writable else ROOT
        self._agreed: dict[str, Mark] = {}  # by path from the parent

    @property
    def size(self) -> int:
        return sum(mark.size for mark in self._agreed.values())

    def push(self) -> None:
        ours = dict(self._ours())
        changed = [name for name, mark in ours.items() if self._agreed.get(name) != mark]
        gone = [name for name, mark in self._agreed.items() if name not in ours or ours[name].kind != mark.kind]
        if gone:
            with self._talking("xargs -0 rm -rf --") as command:
                _send_names(command, gone)
        if changed:
            with self._talking("tar -x --ignore-zeros --warning=none --no-same-owner -f -") as command:
                assert command.stdin
                with io.BufferedWriter(command.stdin) as pipe, tarfile.open(fileobj=pipe, mode="w|") as archive:
                    for name in changed:
                        self._pack(archive, name, ours[name])
        self._agreed = ours

    def pull(self) -> None:
        theirs = dict(self._theirs())
        changed = {name: mark for name, mark in theirs.items() if self._agreed.get(name) != mark}
        if limit := limits.exceeded(disk=sum(mark.size for mark in changed.values())):
            raise BadInput(f"A command was stopped: {limit}.")
        for name in [
            name for name, mark in self._agreed.items() if name not in theirs or theirs[name].kind != mark.kind
        ]:
            self._clear(name)
        if changed:
            line = "tar -c --null --no-recursion --hard-dereference --ignore-failed-read -T .list -f - 2>/dev/null"
            with self._talking(f"cat > .list && {line}") as command:
                _send_names(command, changed)
                with tarfile.open(fileobj=command.stdout, mode="r|") as archive:
                    for member in archive:
                        if (mark := changed.pop(member.name, None)) and member.size <= mark.size:
                            self._unpack(archive, member, mark)
        self._agreed = theirs

    def remove(self) -> None:
        folder = shlex.quote(str(self.target.parent))
        if self.writable:
            self._engine.ask(f"chmod -R u+rwX {folder}; rm -rf {folder}")
        else:
            with self._talking(f"rm -rf {folder}"):
                pass

    def _ours(self) -> Iterator[tuple[str, Mark]]:
        waiting = [(self.target.name, str(self.source))]
        for name, path in waiting:
            with contextlib.suppress(FileNotFoundError):
                found = os.lstat(path)
                if stat.S_ISDIR(found.st_mode):
                    waiting += ((f"{name}/{one.name}", one.path) for one in os.scandir(path))
                    yield name, Mark("d")
                elif stat.S_ISLNK(found.st_mode):
                    yield name, Mark("l", found.st_size)
                elif stat.S_ISREG(found.st_mode):
                    yield name, Mark("f", found.st_size, found.st_mtime_ns)

    def _theirs(self) -> Iterator[tuple[str, Mark]]:
        """A command can forge this list, so only plain names inside the folder count."""
        folder = shlex.quote(str(self.target.parent))
        top = shlex.quote(self.target.name)
        for entry in self._engine.ask(f"(cd {folder} && find {top} -printf '%y %s %T@ %p\\0')").split(b"\0"):
            with contextlib.suppress(ValueError):
                kind, size, time, name = os.fsdecode(entry).split(" ", 3)
                seconds, _, part = time.partition(".")
                marks = {"d": Mark("d"), "l": Mark("l", int(size))}
                marks["f"] = Mark("f", abs(int(size)), int(seconds[:11]) * SECOND + int(part[:9].ljust(9, "0")))
                first, *rest = name.split("/")
                if kind in marks and first == self.target.name and not {"", ".", ".."} & {*rest}:
                    yield name, marks[kind] if rest else Mark("d")

    def _path(self, name: str) -> Path | None:
        """Nothing, if a link lies on the way."""
        inside = name.split("/")[1:]
        is_plain = self.source.joinpath(*inside[:-1]).resolve() == self.source.resolve().joinpath(*inside[:-1])
        return self.source.joinpath(*inside) if inside and is_plain else None

    def _pack(self, archive: tarfile.TarFile, name: str, mark: Mark) -> None:
        path = self.source.joinpath(*name.split("/")[1:])
        member = tarfile.TarInfo(name)
        member.pax_headers = {"mtime": f"{mark.nanoseconds // SECOND}.{mark.nanoseconds % SECOND:09}"}
        with contextlib.suppress(FileNotFoundError):  # another thread is trying a source; the next push sends it
            member.mode = 0o755 if mark.kind == "d" or path.lstat().st_mode & stat.S_IXUSR else 0o644
            if mark.kind == "f":
                with path.open("rb") as file:
                    member.size = os.fstat(file.fileno()).st_size
                    archive.addfile(member, file)
            else:
                member.type = tarfile.DIRTYPE if mark.kind == "d" else tarfile.SYMTYPE
                member.linkname = str(path.readlink()) if mark.kind == "l" else ""
                archive.addfile(member)

    def _unpack(self, archive: tarfile.TarFile, member: tarfile.TarInfo, mark: Mark) -> None:
        if not (path := self._path(member.name)) or not path.parent.is_dir():
            return
        if not (member.isdir() and path.is_dir() and not path.is_symlink()):
            self._clear(member.name)  # snapshots share files, so none is written in place
        if member.isdir():
            path.mkdir(exist_ok=True)
        elif member.issym():
            path.symlink_to(member.linkname)
        elif member.isreg() and (data := archive.extractfile(member)):
            with path.open("xb") as file:
                shutil.copyfileobj(data, file)
            path.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
            os.utime(path, ns=(mark.nanoseconds, mark.nanoseconds))

    def _clear(self, name: str) -> None:
        if (path := self._path(name)) and path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()

    @contextlib.contextmanager
    def _talking(self, line: str) -> Iterator[Command]:
        """A command in the copy's parent, which must end well."""
        argv = ["sh", "-c", f'mkdir -p "$0" && cd "$0" && {line}', str(self.target.parent)]
        command = self._engine.start(argv, self._user)
        assert command.stdin and command.stdout
        with command.stdout:
            with contextlib.suppress(BrokenPipeError, tarfile.TarError), command.stdin:
                yield command
            said = command.stdout.read()
        if command.wait() != 0:
            advice = "The image needs GNU tar and find, and the engine needs room on its disk."
            raise BadInput("Files cannot be copied to or from the container.", advice, said.decode(errors="replace"))


def _send_names(command: Command, names: Iterable[str]) -> None:
    assert command.stdin
    unsent = memoryview(b"".join(os.fsencode(name) + b"\0" for name in names))
    while unsent:
        unsent = unsent[command.stdin.write(unsent) :]
    command.stdin.close()
