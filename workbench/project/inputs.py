"""Find the input that a report speaks of."""

import base64
import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from workbench.code.dialects import dialect_of
from workbench.project.clues import Case, Clues
from workbench.project.issue import attachments
from workbench.project.named_files import INPUT_BYTES, read_file
from workbench.reports.paste import plain
from workbench.runtime.survey import is_ignored
from workbench.text import text_of

_NAMED = re.compile(r"(?:Test unit written to|Running:) (.{1,4096})")  # libFuzzer
_INLINE = re.compile(r"\bBase64: ([A-Za-z0-9+/=]+)")
_PREPARING = ("pip", "pip3", "git", "make", "cmake", "ls", "cd", "cp", "mv", "rm", "sed", "vim", "unzip", "tar")
_USUAL_NAME = re.compile(
    r"(?i)(crash|poc|repro(ducer?)?|testcase|leak|timeout|oom|clusterfuzz-testcase|id:\d+)(\b|[_\d])"
)


def find_input(clues: Clues, near: Path) -> Case:
    """A report can name any file, so only one of the project's counts, or one of that name in a folder at hand."""
    for word in _named(clues):
        name = Path(word).name
        paths = [folder / name for folder in (near, Path.cwd(), clues.root)]
        if file := clues.file_for(word):
            paths.append(clues.root / file)
        if path := next(filter(_is_data, paths), None):
            return Case(read_file(path, "input", INPUT_BYTES), name)
    if inline := _INLINE.search(clues.text):
        with contextlib.suppress(ValueError):  # cut off
            return Case(base64.b64decode(inline[1]))
    usual = [path for path in near.glob("*") if _is_usual(path, clues)]
    if len(usual) != 1:
        return Case()
    return Case(read_file(usual[0], "input", INPUT_BYTES), usual[0].name)


def _named(clues: Clues) -> Iterator[str]:
    """The project's own source is what a command runs or compiles, unless the program is the project's too."""
    for name in reversed(_NAMED.findall(clues.text)):
        yield name.strip()
    for command in clues.commands:
        for word in filter(None, (command.redirected, *command.arguments)):
            if command.program.startswith("./") or not (command.name in _PREPARING or _is_own(word, clues)):
                yield word
    for name in attachments(clues.text):
        if not _is_own(name, clues):
            yield name


def _is_own(word: str, clues: Clues) -> bool:
    return word.endswith(dialect_of(word).suffixes) and bool(clues.file_for(word))


def _is_usual(path: Path, clues: Clues) -> bool:
    """Named as a crashing input is, and neither the report itself nor a driver in the tree."""
    if not (_USUAL_NAME.match(path.name) and path.suffix != ".log" and _is_data(path)):
        return False
    if path.parent.resolve() == clues.root and _is_own(path.name, clues):
        return False
    return plain(text_of(read_file(path, "input", INPUT_BYTES), errors="replace")) != clues.text


def _is_data(path: Path) -> bool:
    """A plain file, and not a hidden or private one, a link or a program."""
    visible = os.path.lexists(path) and not path.name.startswith(".") and not path.is_symlink()
    return visible and path.is_file() and not os.access(path, os.X_OK) and not _is_private(path)


def _is_private(path: Path) -> bool:
    """libFuzzer names a crash after its contents, which no one does with a secret."""
    if not is_ignored(path):
        return False
    digest = hashlib.sha1(read_file(path, "input", INPUT_BYTES), usedforsecurity=False).hexdigest()
    return not path.name.endswith(f"-{digest}")
