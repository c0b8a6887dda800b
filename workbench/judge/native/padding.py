"""Does a patch do nothing but make a buffer larger by a fixed amount?"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_TOKEN = re.compile(rb"(?s)/\*.*?\*/|//[^\n]*|(\w+|\S)")
_NUMBER = re.compile(rb"(0[xX][0-9a-fA-F]+|[1-9]\d*|0)[uUlL]*")
# What stands before the number on its line: a named constant, an array's declaration or an allocation.
_SIZES = re.compile(rb"#\s*define\b|\w[\s*]+\w+\s*\[[^\]]*$|alloc\w*\s*\(|\bnew\b|\b(resize|reserve)\s*\(")


def only_adds_room(files: Iterable[tuple[bytes, bytes | None]]) -> bool:
    """From each changed file, before and after."""
    verdicts = [is_room for old, new in files for is_room in _changes(old, new or b"")]
    return bool(verdicts) and all(verdicts)


def _changes(old: bytes, new: bytes) -> Iterable[bool]:
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for tag, *at in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if tag != "equal":
            yield from _changed_tokens(b"".join(old_lines[at[0] : at[1]]), b"".join(new_lines[at[2] : at[3]]))


def _changed_tokens(old: bytes, new: bytes) -> Iterable[bool]:
    before, after = ([found for found in _TOKEN.finditer(text) if found[1]] for text in (old, new))
    words = [[found[1] for found in side] for side in (before, after)]
    for tag, *at in SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes():
        if tag != "equal":
            lead = new[: after[at[2]].start()].rpartition(b"\n")[2] if at[3] > at[2] else b""
            yield bool(_SIZES.search(lead)) and _is_more(words[0][at[0] : at[1]], words[1][at[2] : at[3]])


def _is_more(removed: list[bytes], added: list[bytes]) -> bool:
    numbers = [int(found[1], 0) for word in (*removed, *added) if (found := _NUMBER.fullmatch(word))]
    if not removed:
        return len(added) == 2 and b"+" in added and len(numbers) == 1
    return len(removed) == len(added) == 1 and len(numbers) == 2 and numbers[1] > numbers[0]
