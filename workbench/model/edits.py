"""From the model's replacement text to a diff."""

import re
from collections.abc import Sequence

from workbench.errors import BadInput
from workbench.experiment.read import contents
from workbench.experiment.sources import Sources
from workbench.model.tools import Edit

QUOTED_CHARACTERS = 80


def diff_from(sources: Sources, edits: Sequence[Edit]) -> bytes:
    """Raises BadInput with a reason that the model can act on. Only the tree's own files can be named."""
    files: dict[str, bytes] = {}
    for edit in edits:
        file = edit.file.removeprefix("./")
        files[file] = _replaced(files[file] if file in files else contents(sources, file), edit)
    changed = {file: new for file, new in files.items() if new != sources.original(file)}
    if not changed:
        raise BadInput("The edits change nothing.")
    return sources.diff_of(changed)


def _replaced(text: bytes, edit: Edit) -> bytes:
    line_end = b"\r\n" if text.count(b"\r\n") * 2 > text.count(b"\n") else b"\n"
    find, new = (re.sub(rb"\r?\n", line_end, part.encode()) for part in (edit.find, edit.replace))
    if find.strip() and text.count(find) == 1:
        return text.replace(find, new)
    # Models seldom copy white space exactly.
    loosely = rb"\s+".join(map(re.escape, find.split()))
    found = list(re.finditer(loosely, text)) if loosely else []
    if len(found) != 1:
        lines = ", ".join(str(text.count(b"\n", 0, one.start()) + 1) for one in found[:10])
        advice = f"Add a neighbouring line. It is at lines {lines}." if found else "Copy it from the unpatched file."
        raise BadInput(f"{edit.find[:QUOTED_CHARACTERS]!r} occurs {len(found)} times in {edit.file}.", advice)
    return text[: found[0].start()] + new.strip() + text[found[0].end() :]
