"""Reading a file that the engineer named, within a limit."""

from pathlib import Path

from workbench.errors import BadInput

INPUT_BYTES = 16 << 20  # every variant is a copy of it


def read_file(path: Path, what: str, limit: int) -> bytes:
    """One past the limit is refused before it is read to the end."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"The {what} {path} cannot be read: {error.strerror}.", "Check the path.") from error
    if len(data) > limit:
        raise BadInput(f"The {what} {path} is larger than {limit >> 20} MiB.", "Cut it down first.")
    return data
