"""The files of a tree, and those of them that a command names."""

import os
import re
from pathlib import Path

from workbench.runtime.files import is_inside


def files_in(root: Path) -> list[str]:
    """From the root, with links to files and to folders."""
    found = []
    for folder, folders, names in os.walk(root):
        paths = (Path(folder, name) for name in (*names, *folders))
        found += [str(path.relative_to(root)) for path in paths if path.is_symlink() or path.is_file()]
    return sorted(found)


def named_in(root: Path, line: str) -> list[str]:
    words = (os.path.normpath(word) for word in re.findall(r"[\w./+-]+", line) if not word.startswith("/"))
    return [word for word in dict.fromkeys(words) if len(word) < 256 and is_inside(root, word)]
