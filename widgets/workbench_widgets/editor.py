"""Hand some bytes to the engineer's own editor."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from textual.app import App

from workbench.errors import BadInput

GO_TO_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "kak", "micro", "editor"}  # these take +LINE


def edit(app: App[None], data: bytes, name: str, line: int = 0) -> bytes:
    """The bytes as the editor left them. `name` gives the editor its file type."""
    installed = next(filter(shutil.which, ("editor", "nano", "vi")), "")
    if not (editor := os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or installed):
        raise BadInput("There is no editor.", "Set $EDITOR and resume the session.")
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(data)
        where = [f"+{line}"] if line and Path(editor.split()[0]).name in GO_TO_LINE else []
        with contextlib.nullcontext() if app.is_headless else app.suspend():
            status = subprocess.call(["sh", "-c", f'{editor} "$@"', editor, *where, str(path)])
        if status or not path.is_file():
            raise BadInput(f"{editor} ended with status {status}, so nothing was changed.")
        return path.read_bytes()
