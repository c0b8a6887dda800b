"""The session's sources, as they are in its snapshot or under a patch."""

from collections.abc import Mapping
from pathlib import Path

from workbench.code.dialects import code_in
from workbench.code.index import Code
from workbench.diffs import make_diff, normalise, patched_files
from workbench.runtime.files import is_inside, read_inside


class Sources:
    def __init__(self, root: Path, language: str) -> None:
        self.root = root
        self._language = language
        self._changes: dict[bytes, dict[str, bytes | None]] = {b"": {}}
        self._codes: dict[bytes, Code] = {}

    def changes(self, diff: bytes) -> dict[str, bytes | None]:
        """The new contents of each file that a patch changes. None: it is deleted."""
        if diff not in self._changes:
            self._changes[diff] = patched_files(self.root, diff)
        return self._changes[diff]

    def original(self, file: str) -> bytes | None:
        return read_inside(self.root, file) if is_inside(self.root, file) else None

    def file(self, file: str, diff: bytes = b"") -> bytes:
        changes = self.changes(diff)
        if file in changes:
            return changes[file] or b""
        return read_inside(self.root, file)

    def code(self, diff: bytes = b"") -> Code:
        if diff not in self._codes:
            self._codes[diff] = code_in(self._language, self.root, lambda file: self.file(file, diff))
        return self._codes[diff]

    def diff_of(self, changes: Mapping[str, bytes | None]) -> bytes:
        return make_diff({file: (self.original(file), new) for file, new in changes.items()})

    def normalised(self, diff: bytes) -> bytes:
        """Anyone's patch, in the one form that the workbench keeps."""
        return normalise(self.root, diff)
