"""The default sandbox: new namespaces that see the system's programs and the given mounts."""

import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from workbench.runtime.sandbox.base import Mount
from workbench.runtime.sandbox.limits import TMP_BYTES
from workbench.runtime.sandbox.local import Local

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")


class Bubblewrap(Local):
    def where(self, mount: Mount) -> str:
        return mount.target

    def _wrap(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> list[str]:
        line = [*_isolation(), "--chdir", cwd]
        for mount in mounts:
            line += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
        for name, value in env.items():
            line += ["--setenv", name, value]
        return [*line, "--remount-ro", "/", "--", *argv]


@cache
def _isolation() -> tuple[str, ...]:
    # No --new-session: `start` has made one, and a second would take the sandbox out of the group that `stop` kills.
    line = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
    line += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    for folder in ("/tmp", "/dev/shm"):  # these live in memory, where the watcher does not see them
        line += ["--size", str(TMP_BYTES), "--tmpfs", folder]
    line += ["--remount-ro", "/dev"]
    for path in map(Path, SYSTEM):
        if path.is_symlink():
            line += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            line += ["--ro-bind", str(path), str(path)]
    return tuple(line)
