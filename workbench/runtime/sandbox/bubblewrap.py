"""The default sandbox: new namespaces that see the system's programs and the given mounts."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from workbench.runtime.sandbox.base import Mount
from workbench.runtime.sandbox.installed import SYSTEM, needed_by
from workbench.runtime.sandbox.limits import TMP_BYTES
from workbench.runtime.sandbox.local import Local


class Bubblewrap(Local):
    def __init__(self) -> None:
        super().__init__()
        self._isolation = _isolation(shutil.which("bwrap") or "bwrap")
        self._installed: frozenset[Path] = frozenset()  # what the programs in use need from outside the system

    def use(self, program: str) -> str:
        if path := self.which(program):
            self._installed = self._installed.union(needed_by(Path(path)))
        return path or program

    def where(self, mount: Mount) -> str:
        return mount.target

    def _wrap(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> list[str]:
        line = [*self._isolation, "--chdir", cwd]
        for path in self._installed:
            if self._installed.isdisjoint(path.parents):
                line += ["--ro-bind-try", str(path), str(path)]
        for mount in mounts:
            line += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
        for name, value in env.items():
            line += ["--setenv", name, value]
        return [*line, "--remount-ro", "/", "--", *argv]


def limits_tmp(bwrap: str) -> bool:
    """Before version 0.7 it cannot set the size of a folder in memory."""
    return b"--size" in subprocess.run([bwrap, "--help"], capture_output=True).stdout


@cache
def _isolation(bwrap: str) -> tuple[str, ...]:
    # No --new-session: `start` has made one, and a second would take the sandbox out of the group that `stop` kills.
    line = [bwrap, "--unshare-all", "--die-with-parent"]
    line += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    size = ["--size", str(TMP_BYTES)] if limits_tmp(bwrap) else []
    for folder in ("/tmp", "/dev/shm"):  # these live in memory, where the watcher does not see them
        line += [*size, "--tmpfs", folder]
    line += ["--remount-ro", "/dev"]
    for path in map(Path, SYSTEM):
        if path.is_symlink():
            line += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            line += ["--ro-bind", str(path), str(path)]
    return tuple(line)
