"""Hand the terminal to the engineer's own editor or shell."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from textual.app import App

from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.runtime.files import check_folder

GO_TO_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "kak", "micro", "editor"}  # these take +LINE


def edit(app: App[None], data: bytes, name: str, line: int = 0) -> bytes:
    """The bytes as the editor left them. `name` gives the editor its file type."""
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(data)
        if (status := _run_editor(app, None, str(path), line)) or not path.is_file():
            raise BadInput(f"The editor ended with status {status}, so nothing was changed.")
        return path.read_bytes()


def edit_in(app: App[None], root: Path, place: Place) -> None:
    """From the root of a tree, so that the editor finds its other files and its git."""
    check_folder(root, place.file)
    (root / place.file).parent.mkdir(parents=True, exist_ok=True)
    if status := _run_editor(app, root, f"./{place.file}", place.line):
        raise BadInput(f"The editor ended with status {status}.")


def shell_in(app: App[None], root: Path) -> None:
    notice = "This is the work tree. Each save is judged. `exit` returns to the workbench."
    _run(app, ["sh", "-c", 'printf "%s\\n" "$1"; exec "${SHELL:-sh}"', "sh", notice], root)


def _run_editor(app: App[None], folder: Path | None, path: str, line: int) -> int:
    installed = next(filter(shutil.which, ("editor", "nano", "vi")), "")
    if not (editor := os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or installed):
        raise BadInput("There is no editor.", "Set $EDITOR and resume the session.")
    where = [f"+{line}"] if line and Path(editor.split()[0]).name in GO_TO_LINE else []
    return _run(app, ["sh", "-c", f'{editor} "$@"', editor, *where, path], folder)


def _run(app: App[None], line: list[str], folder: Path | None) -> int:
    with contextlib.nullcontext() if app.is_headless else app.suspend():
        return subprocess.call(line, cwd=folder)
