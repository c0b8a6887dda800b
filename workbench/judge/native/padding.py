"""Does a patch do nothing but make a buffer larger by a fixed amount?"""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

_TOKEN = re.compile(rb"(?s)/\*.*?\*/|//[^\n]*|(\w+|\S)")
_NUMBER = re.compile(rb"(0[xX][0-9a-fA-F]+|[1-9]\d*|0)[uUlL]*")
# What stands before the number on its line: a named constant, an array's declaration or an allocation.
_SIZES = re.compile(rb"#\s*define\b|\w[\s*]+\w+\s*\[[^\]]*$|alloc\w*\s*\(|\bnew\b|\b(resize|reserve)\s*\(")
_NO_NUMBER = -1


def only_adds_room(files: Iterable[tuple[bytes, bytes | None]]) -> bool:
    """From each changed file, before and after."""
    verdicts: list[bool] = []
    for old, new in files:
        verdicts += _changes(old, new or b"")
    return bool(verdicts) and all(verdicts)


def _changes(old: bytes, new: bytes) -> Iterator[bool]:
    """For each change to a file's code, whether it only adds room."""
    old_lines = old.splitlines(keepends=True)
    new_lines = new.splitlines(keepends=True)
    for removed, added in _differences(SequenceMatcher(None, old_lines, new_lines)):
        yield from _changed_tokens(b"".join(old_lines[removed]), b"".join(new_lines[added]))


def _changed_tokens(old: bytes, new: bytes) -> Iterator[bool]:
    new_tokens = _tokens(new)
    before = [token[1] for token in _tokens(old)]
    after = [token[1] for token in new_tokens]
    for removed, added in _differences(SequenceMatcher(None, before, after, autojunk=False)):
        yield _is_more(before[removed], after[added]) and _is_size(new, new_tokens[added.start].start())


def _differences(matcher: SequenceMatcher[bytes]) -> Iterator[tuple[slice, slice]]:
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield slice(old_start, old_end), slice(new_start, new_end)


def _tokens(code: bytes) -> list[re.Match[bytes]]:
    """Without comments."""
    return [found for found in _TOKEN.finditer(code) if found[1]]


def _is_size(code: bytes, at: int) -> bool:
    line_so_far = code[:at].rpartition(b"\n")[2]
    return _SIZES.search(line_so_far) is not None


def _is_more(removed: Sequence[bytes], added: Sequence[bytes]) -> bool:
    """A number is added to something, or one number gives way to a larger."""
    match removed, added:
        case [], [b"+", amount] | [amount, b"+"]:
            return _number(amount) != _NO_NUMBER
        case [old], [new]:
            return _NO_NUMBER < _number(old) < _number(new)
    return False


def _number(token: bytes) -> int:
    found = _NUMBER.fullmatch(token)
    return int(found[1], 0) if found else _NO_NUMBER
