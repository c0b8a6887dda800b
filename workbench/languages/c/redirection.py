"""Absolute paths in a build, which would lead it past the stand-ins for the compiler, or out of the copy."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from workbench.languages.c.compilers import BY_PATH, names_in
from workbench.runtime.files import put

_BUILD_FILE = re.compile(
    r"(?i)(gnu)?makefile.*|cmake(lists\.txt|(user)?presets\.json)|config\.status|.*\.(mk|mak|make|cmake|sh|pl?o)"
)


@dataclass(frozen=True)
class Redirection:
    stand_ins: str  # their folder
    origin: Path  # the engineer's tree
    root: str  # where the build sees the copy

    def of(self, text: str) -> str:
        in_copy = re.compile(rf"(?:(?<![\w./+)}}-])|(?<=-[IL])){re.escape(str(self.origin))}(?![\w.+-])")
        return in_copy.sub(lambda _: self.root, BY_PATH.sub(self._stand_in, text))

    def rewrite_build_files(self, tree: Path) -> set[str]:
        """Those of a copy of the tree, keeping their times. Gives the names of the compilers that they call."""
        names: set[str] = set()
        for path in filter(_can_be_rewritten, tree.rglob("*")):
            text = os.fsdecode(path.read_bytes())
            new = self.of(text)
            names |= names_in(new)
            if new != text:
                before = path.stat()
                put(tree, str(path.relative_to(tree)), os.fsencode(new))
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return names

    def _stand_in(self, compiler: re.Match[str]) -> str:
        if os.path.isdir(compiler[0]):  # noqa: PTH112 - this never raises
            return compiler[0]
        return f"{self.stand_ins}/{compiler[1]}"


def is_build_file(file: str) -> bool:
    return _BUILD_FILE.fullmatch(Path(file).name) is not None


def _can_be_rewritten(path: Path) -> bool:
    return is_build_file(path.name) and not path.is_symlink() and path.is_file()
