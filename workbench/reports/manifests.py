"""The files in which a project describes itself, such as package.json."""

from pathlib import Path

from workbench.text import text_of

MANIFEST_BYTES = 1 << 20  # that are read of one; a name and a version come early


def manifest_text(path: Path) -> str:
    """Empty if there is none. Its lines end in LF."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return text_of(file.read(MANIFEST_BYTES), "replace").replace("\r\n", "\n")
