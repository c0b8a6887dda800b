"""The Python environment of a run: the one that its command names, the project's own, or that on the path."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from workbench.home import holds_home
from workbench.reports.paths import DEPENDENCIES

_CONFIG = "pyvenv.cfg"
_NAMED = re.compile(r"(?<![\w./$}-])(/[^\s'\"]+)/bin/\w")  # as in /opt/env/bin/python
_PRINT_PREFIXES = "import sys; print(sys.prefix, sys.base_prefix, sep='\\n')"


def prefixes(tree: Path, own_line: str = "") -> list[Path]:
    """The environment, then the installation that it was made from. The project's is only read, never run."""
    for named in filter(_is_environment, map(Path, _NAMED.findall(own_line))):
        return [named, *_base_of(named)]
    for folder in _project_folders(tree):
        if found := list(filter(_is_environment, folder.glob("*"))):
            environment = min(found, key=_preference)
            return [environment, *_base_of(environment)]
    return prefixes_on_path()


def prefixes_on_path() -> list[Path]:
    line = [shutil.which("python3") or "python3", "-I", "-c", _PRINT_PREFIXES]
    answer = subprocess.run(line, cwd="/", capture_output=True, stdin=subprocess.DEVNULL).stdout
    return list(map(Path, dict.fromkeys(os.fsdecode(answer).splitlines())))


def editable_folders(environment: Path, tree: Path) -> list[str]:
    """Those of the tree, from which an editable install imports by the engineer's own path."""
    inside = rf"{re.escape(str(tree))}/([^'\n]+)"
    folders: list[str] = []
    for file in sorted(environment.glob("lib/python*/site-packages/*.pth")):
        folders += re.findall(rf"(?m)^{inside}", _text(file))
    for file in sorted(environment.glob("lib/python*/site-packages/__editable__*_finder.py")):
        folders += [str(Path(package).parent) for package in re.findall(rf": '{inside}'", _text(file))]
    return folders


def _project_folders(tree: Path) -> list[Path]:
    """The tree, and the folders above it in its repository."""
    upwards = [folder for folder in (tree, *tree.parents) if not holds_home(folder)]
    for count, folder in enumerate(upwards, 1):
        if os.path.lexists(folder / ".git"):
            return upwards[:count]
    return [tree]


def _is_environment(folder: Path) -> bool:
    return not folder.is_symlink() and os.path.isfile(folder / _CONFIG)  # noqa: PTH113 - this never raises


def _preference(environment: Path) -> tuple[bool, bool, Path]:
    """The active one, then one with a usual name."""
    return str(environment) != os.environ.get("VIRTUAL_ENV"), environment.name not in DEPENDENCIES, environment


def _base_of(environment: Path) -> list[Path]:
    homes = re.findall(r"(?m)^home *= *(/.*)", _text(environment / _CONFIG))
    bases = [Path(home.strip()).parent for home in homes]
    return [base for base in bases if any(base.glob("lib/python3*/os.py"))]


def _text(file: Path) -> str:
    return os.fsdecode(file.read_bytes()) if file.is_file() else ""
