"""The default sandbox: new namespaces that see the system's programs and the given mounts."""

import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from workbench.sandbox.base import Mount, Sandbox
from workbench.sandbox.limits import TMP_BYTES

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")


class Bubblewrap(Sandbox):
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
    line = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    line += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--size", str(TMP_BYTES), "--tmpfs", "/tmp"]
    for path in map(Path, SYSTEM):
        if path.is_symlink():
            line += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            line += ["--ro-bind", str(path), str(path)]
    return tuple(line)
