"""From the model's replacement text to a diff."""

import re
from collections.abc import Sequence

from workbench.code.index import Code
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.model.answers import Replacement


def diff_from(code: Code, edits: Sequence[Replacement]) -> bytes:
    """Raises BadInput with a reason that the model can act on. Only the tree's own sources can be named."""
    files: dict[str, tuple[bytes, bytes]] = {}
    for edit in edits:
        if edit.file not in code.files:
            raise BadInput(f"{edit.file[:80]} is not a source file of the tree.")
        old, text = files.get(edit.file) or (code.source(edit.file).data,) * 2
        files[edit.file] = old, _replaced(text, edit)
    if all(old == new for old, new in files.values()):
        raise BadInput("It changes nothing.")
    return make_diff({file: (old, new) for file, (old, new) in files.items() if old != new})


def _replaced(text: bytes, edit: Replacement) -> bytes:
    """White space need not match, since models seldom copy it exactly."""
    words = edit.find.encode().split()
    found = list(re.finditer(rb"\s+".join(map(re.escape, words)), text)) if words else []
    if len(found) != 1:
        raise BadInput(f"{edit.find[:80]!r} occurs {len(found)} times in {edit.file}, and must occur once.")
    line_end = b"\r\n" if text.count(b"\r\n") * 2 > text.count(b"\n") else b"\n"
    return (
        text[: found[0].start()] + re.sub(rb"\r?\n", line_end, edit.replace.encode().strip()) + text[found[0].end() :]
    )
