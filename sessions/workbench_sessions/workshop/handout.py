"""A lesson on its way from the instructor to the class. It is as foreign to a learner as any other lesson."""

import hashlib
import tempfile
from pathlib import Path, PurePosixPath
from typing import Self

import msgspec

from workbench.errors import BadInput
from workbench.home import home
from workbench_sessions.workshop.lesson import BUNDLED, Lesson

LESSON_BYTES = 24 << 20


class Handout(msgspec.Struct, tag=True):
    name: str
    files: dict[str, bytes] = {}  # none for a bundled lesson, which everyone has
    programs: list[str] = []  # those of the files that may be run

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        if lesson.folder.parent == BUNDLED.resolve():
            return cls(lesson.name)
        plain = [path for path in lesson.folder.rglob("*") if path.is_file() and not path.is_symlink()]
        paths = {str(path.relative_to(lesson.folder)): path for path in sorted(plain)}
        paths = {name: path for name, path in paths.items() if _is_plain(name)}
        if sum(path.stat().st_size for path in paths.values()) > LESSON_BYTES:
            raise BadInput(f"{lesson.name} is larger than {LESSON_BYTES >> 20} MiB.", "A lesson needs a small program.")
        programs = [name for name, path in paths.items() if path.stat().st_mode & 0o100]
        return cls(lesson.name, {name: path.read_bytes() for name, path in paths.items()}, programs)

    def unpacked(self) -> Lesson:
        """Into a folder that is named after its contents, so that it replaces none of the learner's own."""
        if "/" in self.name or not all(map(_is_plain, (self.name, *self.files))):
            raise BadInput("The lesson that was handed out names a file outside itself.")
        if not self.files:
            return Lesson.read(BUNDLED / self.name)
        shelf = home() / "classes" / "handed" / hashlib.sha256(msgspec.msgpack.encode(self)).hexdigest()[:16]
        try:
            if not (shelf / self.name).exists():
                self._write(shelf)
        except OSError as error:
            raise BadInput(f"The lesson that was handed out cannot be kept: {error.strerror}.") from error
        return Lesson.read(shelf / self.name)

    def _write(self, shelf: Path) -> None:
        shelf.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=shelf, prefix=".") as staging:
            unfinished = Path(staging, self.name)
            (unfinished / "good").mkdir(parents=True)
            for name, data in self.files.items():
                (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
                (unfinished / name).write_bytes(data)
                (unfinished / name).chmod(0o755 if name in self.programs else 0o644)
            unfinished.rename(shelf / self.name)


def _is_plain(name: str) -> bool:
    """Relative, and with no way up or into a repository's own folder."""
    path = PurePosixPath(name)
    return bool(path.parts) and name.isprintable() and not path.is_absolute() and not {"..", ".git"} & set(path.parts)
