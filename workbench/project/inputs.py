"""Find the input that a report speaks of."""

import base64
import contextlib
import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from workbench.errors import BadInput
from workbench.reports.paste import plain
from workbench.runtime.survey import is_ignored

INPUT_BYTES = 16 << 20  # every variant is a copy of it

_NAMED = re.compile(r"(?:Test unit written to|Running:) (.{1,4096})")  # libFuzzer
_INLINE = re.compile(r"\bBase64: ([A-Za-z0-9+/=]+)")
_SHELL_LINE = re.compile(r"(?:^|[\s>`~])\$ (.{1,4096})|^[ \t>]*(\./.{1,4096})", re.MULTILINE)
_USUAL_NAME = re.compile(r"(crash|poc|leak|timeout|oom|clusterfuzz-testcase|id:\d+)(\b|_)")


def read_file(path: Path, what: str, limit: int) -> bytes:
    """A file that the engineer named. One past the limit is refused before it is read to the end."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"The {what} {path} cannot be read: {error.strerror}.", "Check the path.") from error
    if len(data) > limit:
        raise BadInput(f"The {what} {path} is larger than {limit >> 20} MiB.", "Cut it down first.")
    return data


def shell_lines(report: str) -> Iterator[list[str]]:
    """The words of each command that the report quotes, the last first."""
    for found in reversed(list(_SHELL_LINE.finditer(plain(report)))):
        with contextlib.suppress(ValueError):  # prose, with a quote left open
            yield shlex.split(found[1] or found[2])


def find_input(report: str, folders: list[Path]) -> tuple[str, bytes] | None:
    """Its name and contents. A report can name any file, so only its last part counts, and only in `folders`."""
    text = plain(report)
    names = [*_NAMED.findall(text)[::-1], *(word for words in shell_lines(text) for word in words[:0:-1])]
    for name in dict.fromkeys(Path(name.strip()).name for name in names):
        if path := next((folder / name for folder in folders if _is_data(folder / name)), None):
            return name, read_file(path, "input", INPUT_BYTES)
    if inline := _INLINE.search(text):
        with contextlib.suppress(ValueError):  # cut off
            return "input", base64.b64decode(inline[1])
    usual = [path for path in folders[0].glob("*") if _USUAL_NAME.match(path.name) and _is_data(path)]
    usual = [path for path in usual if path.suffix != ".log" and path.stat().st_size != len(report.encode())]
    return (usual[0].name, read_file(usual[0], "input", INPUT_BYTES)) if len(usual) == 1 else None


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
