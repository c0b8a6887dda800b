"""A benchmark's tree, taken out of its image."""

import contextlib
import os
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

from workbench.errors import BadInput
from workbench.runtime.files import put


def fetched(image: str, path: str, folder: Path) -> Path:
    """The image's folder `path`, inside `folder`. One that is already there is used as it is."""
    if (name := PurePosixPath(path).name) in ("", ".."):
        raise BadInput(f"{path!r} is not a folder of an image.")
    if not (folder / name).is_dir():
        from workbench.runtime.sandbox.container.engine import save_from_image

        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as partial, tempfile.TemporaryFile(dir=folder) as file:
            save_from_image(image, path, file)
            file.seek(0)
            with tarfile.open(fileobj=file) as archive:
                _unpack(archive, Path(partial))
            if not (found := Path(partial, name)).is_dir() or found.is_symlink():
                raise BadInput(f"{path} in {image} is not a folder.")
            found.rename(folder / name)
    return folder / name


def _unpack(archive: tarfile.TarFile, root: Path) -> None:
    """`put` writes through no link. tarfile's own filters are missing from Debian 12's Python."""
    for member in archive:
        path = root / member.name
        if not path.parent.resolve().is_relative_to(root.resolve()) or path.name == "..":
            continue
        with contextlib.suppress(FileExistsError, KeyError):  # listed twice, or a hard link to nothing
            if member.isdir():
                path.mkdir(parents=True)
            elif member.issym():
                path.symlink_to(member.linkname)
            elif (member.isreg() or member.islnk()) and (data := archive.extractfile(member)):
                put(root, member.name, data.read())
                path.chmod(0o755 if member.mode & 0o100 else 0o644)
                os.utime(path, (member.mtime, member.mtime))
