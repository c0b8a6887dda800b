"""Commands in the container, each held to the same limits as in bubblewrap."""

import contextlib
import hashlib
import os
import re
import shlex
import threading
import time
import weakref
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from workbench.errors import BadInput
from workbench.runtime.sandbox import limits
from workbench.runtime.sandbox.base import SYSTEM_PATH, Finished, Mount, Process, Sandbox
from workbench.runtime.sandbox.container.engine import ROOT, Engine
from workbench.runtime.sandbox.container.mirror import Mirror

COPIES = "/workbench"
DISK_SECONDS = 2  # between two measurements of a command's folders
_STAT = re.compile(rb"(?ms)^(\d+) \(.{0,16}\) ([A-Z]) (\d+) \d+ (\d+)(?: \S+){17} (\d+) ")


class _Seen(NamedTuple):
    parent: int
    session: int
    pages: int


@dataclass
class _Disk:
    mirrors: list[Mirror]
    measured: float = field(default_factory=time.monotonic)


class Container(Sandbox):
    own_system = True

    def __init__(self, image: str) -> None:
        self._engine = Engine(image)
        super().__init__()
        self._turn = threading.RLock()  # a command that is not yet known would be taken for a stray
        self._mirrors: dict[str, Mirror] = {}
        self._disks = weakref.WeakKeyDictionary[Process, _Disk]()
        try:
            self._page = int(self._engine.ask("getconf PAGESIZE || echo 4096"))
            command = self._engine.start(["sh", "-c", f"chmod u+w /; mkdir -p {COPIES}; chmod 1777 {COPIES}"], ROOT)
            command.wait()
            self.stop(command)
        except BaseException:
            self.close()
            raise

    def where(self, mount: Mount) -> str:
        """Commands share the container, so each folder has a place of its own, unless it must keep its path."""
        if mount.target == str(mount.source):
            return mount.target
        return f"{COPIES}/{hashlib.sha256(os.fsencode(mount.source)).hexdigest()[:12]}/{Path(mount.target).name}"

    def which(self, program: str) -> str:
        return os.fsdecode(self._engine.ask(f"command -v -- {shlex.quote(program)}")).strip()

    def start(
        self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str] | None = None
    ) -> Process:
        with self._turn:
            return super().start(argv, mounts, cwd, env)

    def run(
        self, line: str, mounts: Sequence[Mount], cwd: str, env: Mapping[str, str] | None = None, *, seconds: float
    ) -> Finished:
        """Only what such a command writes comes back. One that is started keeps its files in the container."""
        finished = super().run(line, mounts, cwd, env, seconds=seconds)
        if finished.limit:
            return finished
        with self._turn:
            for mount in mounts:
                if mount.writable:
                    self._mirrors[self.where(mount)].pull()
        return finished

    def close(self) -> None:
        self._closed.set()
        self._engine.close()
        super().close()

    def _spawn(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> Process:
        for target, old in list(self._mirrors.items()):
            if not old.source.exists() and target.startswith(COPIES):
                self._mirrors.pop(target).remove()
        mirrors = list(map(self._shown, mounts))
        path = env["PATH"].replace(SYSTEM_PATH, self._engine.environment.get("PATH", SYSTEM_PATH))
        variables = [f"{name}={value}" for name, value in {**env, "PATH": path}.items()]
        limited = f'ulimit -c 0 && ulimit -f {limits.FILE_BYTES // 512} && cd "$0" && exec env "$@"'
        command = self._engine.start(["sh", "-c", limited, cwd, *variables, *argv])
        self._disks[command] = _Disk([mirror for mirror in mirrors if mirror.writable])
        return command

    def _shown(self, mount: Mount) -> Mirror:
        old = self._mirrors.get(target := self.where(mount))
        if old and old.writable != mount.writable:
            old.remove()
        elif old and not target.startswith(COPIES):  # installed packages are large, and do not change
            return old
        if not old or old.writable != mount.writable:
            self._mirrors[target] = Mirror(self._engine, mount.source, target, writable=mount.writable)
        self._mirrors[target].push()
        return self._mirrors[target]

    def _kill(self, process: Process) -> None:
        """All but what belongs to the other commands, so that a daemon which has left its session ends too."""
        with self._turn, contextlib.suppress(BadInput):  # if the container has ended, so has the command
            others = {one.pid for one in list(self._live) if one is not process}
            for _ in range(limits.PROCESSES):  # again, in case one has forked meanwhile
                seen = self._processes()
                if not (strays := seen.keys() - _family(seen, others)):
                    break
                self._engine.ask(f"kill -9 {' '.join(map(str, strays))}")

    def _breaches_of(self, processes: Sequence[Process]) -> dict[Process, str]:
        return {process: self._breach(process) for process in processes}

    def _breach(self, process: Process) -> str:
        disk = self._disks[process]
        written = 0
        with contextlib.suppress(BadInput):
            seen = self._processes()
            own = _family(seen, {process.pid})
            if disk.mirrors and time.monotonic() > disk.measured + DISK_SECONDS:
                sizes = self._engine.ask(shlex.join(["du", "-sk", *(str(one.target.parent) for one in disk.mirrors)]))
                written = 1024 * sum(map(int, re.findall(rb"(?m)^\d{1,18}", sizes)))
                written -= sum(one.size for one in disk.mirrors)
                disk.measured = time.monotonic()
            memory = self._page * sum(seen[pid].pages for pid in own)
            return limits.exceeded(processes=len(own), memory=memory, disk=written)
        return ""

    def _processes(self) -> dict[int, _Seen]:
        """The living ones, without the first shell and its helpers, which are session 1."""
        found = _STAT.findall(self._engine.ask("cat /proc/[0-9]*/stat"))
        living = ((int(pid), _Seen(*map(int, rest))) for pid, state, *rest in found if state not in b"ZX")
        return {pid: one for pid, one in living if one.session > 1}


def _family(seen: Mapping[int, _Seen], leaders: Collection[int]) -> set[int]:
    found = {pid for pid, one in seen.items() if one.session in leaders}
    while more := {pid for pid, one in seen.items() if one.parent in found} - found:
        found |= more
    return found
