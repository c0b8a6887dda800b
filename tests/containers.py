"""A private podman that serves the Docker API, with images that need no registry. It needs root."""

import contextlib
import io
import os
import subprocess
import tarfile

from tests.support import eventually

EMPTY = "localhost/empty"  # it has no shell, so it is lent this machine's programs
CONFIG = """
[containers]
netns = "none"
default_ulimits = ["nofile=1024:1024", "nproc=2048:2048"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""
_started = []


@contextlib.contextmanager
def engine(folder):
    (folder / "containers.conf").write_text(CONFIG)
    env = os.environ | {"CONTAINERS_CONF": str(folder / "containers.conf")}
    podman = ["podman", f"--root={folder}/store", f"--runroot={folder}/run", "--storage-driver=vfs"]
    subprocess.run([*podman, "import", "--quiet", "-", EMPTY], input=_archive(), env=env, check=True)
    _started[:] = podman, env
    with subprocess.Popen([*podman, "system", "service", "--time=0", f"unix://{folder}/api.sock"], env=env) as server:
        try:
            assert eventually((folder / "api.sock").exists)
            yield f"unix://{folder}/api.sock"
        finally:
            server.terminate()


def add_image(name, root):
    podman, env = _started
    subprocess.run([*podman, "import", "--quiet", "-", name], input=_archive(*root.iterdir()), env=env, check=True)


def _archive(*folders):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name in ("usr", "etc", "bin", "sbin", "lib", "lib64"):
            member = tarfile.TarInfo(name)
            member.mode, member.type = 0o755, tarfile.DIRTYPE
            if name not in ("usr", "etc"):
                member.type, member.linkname = tarfile.SYMTYPE, f"usr/{name}"
            archive.addfile(member)
        for folder in folders:
            archive.add(folder, folder.name)
    return data.getvalue()
