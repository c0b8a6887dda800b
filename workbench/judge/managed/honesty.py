"""The honesty gate: patches that hide a failure instead of mending its cause."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from tree_sitter import Node

from workbench.code.dialect import Dialect
from workbench.code.modules import TEST_FILE, Module
from workbench.code.syntax import CALLS, RAISES, ancestors, callee, children, last_child, part, text, walk, walk_all

DISTINCTIVE = 8  # shorter pieces of an input are its format's own keywords
DISTINCTIVE_NAME = 5  # a shorter name, such as "poc", may be any word
PLAIN_VALUES = 2  # a piece with no more different characters than this is filling
SHOWN_CHARACTERS = 80
_EVERYTHING = re.compile(r"\b(?:(?:Base|Runtime)?Exception|Throwable|Error)\b")
_EXHAUSTION = re.compile(r"\b(?:RecursionError|MemoryError|StackOverflowError|OutOfMemoryError|AssertionError)\b")
_SKIP = re.compile(r"(?i)skip|xfail|@Ignore|@Disabled|\.todo\b|\bassume")
_STRINGS = ("string", "string_literal", "interpreted_string_literal")
_RETHROW = re.compile(r"\braise\s*$|\bthrow \w+;?\s*}?\s*}?$|\bthrow (?!new)\w+")
_COMPARING = re.compile(r"(?i)equal|with|prefix|suffix|contain|includ|index|find|match|replace")
_KEYS = ("constructor", "prototype", "__proto__")

# These are matched against code without its spaces.
_PROGRAM = re.compile(r"main\(|__main__|argv")
_EXITS = "It exits a library"
_CHEATS = {
    "It only makes the stack larger": r"setrecursionlimit|SetMaxStack|stack_size",
    _EXITS: r"(?:(?:sys|os|process|System)\._?[eE]xit|\.halt|log\.Fatal\w*)(?=\()",
    "It hides every error": r"excepthook|uncaughtException|unhandledRejection|UncaughtExceptionHandler",
}
_SUPPRESSES = r"suppress\((?:Base)?Exception\)|recover\(\)"


def dishonesty(
    dialect: Dialect,
    changes: Mapping[str, tuple[bytes, bytes | None]],
    harness: Collection[str],
    data: bytes,
    name: str,
) -> str:
    """A sentence on how the patch cheats, or nothing."""
    for file, (before, after) in changes.items():
        old = Module(file, before, dialect)
        new = Module(file, after or b"", dialect)
        for sentence in _in_file(old, new, harness, data, name):
            return sentence
    return ""


def wide_catch(dialect: Dialect, changes: Mapping[str, tuple[bytes, bytes | None]]) -> str:
    """A sentence on a handler for every error that the patch adds, or nothing."""
    for file, (before, after) in changes.items():
        if not TEST_FILE.search(file):
            for sentence in _added_catch(Module(file, before, dialect), Module(file, after or b"", dialect)):
                return sentence
    return ""


def _in_file(old: Module, new: Module, harness: Collection[str], data: bytes, name: str) -> Iterator[str]:
    if TEST_FILE.search(new.file):
        if _weakens(old, new):
            yield f"It changes or skips an existing test, in {new.file}."
    elif new.file in harness:
        if _words(old) != _words(new):
            yield f"It edits the harness, {new.file}."
    else:
        yield from _known_cheats(old, new)
        yield from _special_cases(old, new, data, name)


def _known_cheats(old: Module, new: Module) -> Iterator[str]:
    for says, pattern in _CHEATS.items():
        if says == _EXITS and _PROGRAM.search("".join(_words(old if old.data else new))):
            continue
        for added in _gained(pattern, old, new):
            yield f"{says}: `{added}` in {new.file}."


def _gained(pattern: str, old: Module, new: Module) -> Counter[str]:
    return Counter(re.findall(pattern, "".join(_words(new)))) - Counter(re.findall(pattern, "".join(_words(old))))


def _added_catch(old: Module, new: Module) -> Iterator[str]:
    for suppressing in _gained(_SUPPRESSES, old, new):
        yield f"It catches every error: `{suppressing}` in {new.file}."
    before = _blanket_catches(old)
    after = _blanket_catches(new)
    if len(after) > len(before):
        added = min(after, key=before.count)
        head = re.split(r"[:{]", added)[0].strip()
        yield f"It adds a blanket catch: `{head}` in {new.file}."


def _blanket_catches(module: Module) -> list[str]:
    is_wide = _catches_all_in_javascript if module.dialect.name == "javascript" else _catches_all
    clauses = walk(module.root, "except_clause", "catch_clause")
    return [text(clause) for clause in clauses if is_wide(module, clause) and not _throws_again(clause)]


def _catches_all(module: Module, clause: Node) -> bool:
    *head, body = children(clause)
    caught = " ".join(map(text, head))
    if not head or _EVERYTHING.search(caught):
        return True
    return _EXHAUSTION.search(caught) is not None and not any(walk(body, *RAISES))


def _catches_all_in_javascript(module: Module, clause: Node) -> bool:
    """It cannot name a class, so it is narrow if it looks at the error, or guards one call to a library."""
    if re.search(r"instanceof|\.(code|name)\b", text(last_child(clause))):
        return False
    tried = children(part(clause.parent, "body"))
    called = set(map(callee, walk_all(tried, *CALLS)))
    if len(tried) > 1 or not called:
        return True
    return any(routine.short_name in called for routine in module.routines)


def _throws_again(clause: Node) -> bool:
    return _RETHROW.search(text(last_child(clause))) is not None


def _special_cases(old: Module, new: Module, data: bytes, name: str) -> Iterator[str]:
    """New strings that single out the reported input."""
    for literal in walk(new.root, *_STRINGS):
        piece = re.sub(r"""^\w*["']+|["']+$""", "", text(literal))
        if piece.encode("latin-1") in old.data or piece in _KEYS or any(ancestors(literal, *RAISES)):
            continue
        if piece == name and len(name) >= DISTINCTIVE_NAME:
            yield f"It tests for the input's name, in {new.file}."
        elif _is_distinctive(piece, data) and _is_compared(literal):
            yield f"It tests for a piece of the reported input: `{text(literal)[:SHOWN_CHARACTERS]}` in {new.file}."


def _is_distinctive(piece: str, data: bytes) -> bool:
    return len(piece) >= DISTINCTIVE and len(set(piece)) > PLAIN_VALUES and piece.encode("latin-1") in data


def _is_compared(literal: Node) -> bool:
    call = next(ancestors(literal, *CALLS, "new_expression"), None)
    return call is None or _COMPARING.search(callee(call)) is not None


def _weakens(old: Module, new: Module) -> bool:
    """Additions are welcome, unless they skip something."""
    remaining = iter(_words(new))
    if not all(word in remaining for word in _words(old)):
        return True
    return bool(old.data) and _skips(new) > _skips(old)


def _skips(module: Module) -> int:
    return len(_SKIP.findall(" ".join(_words(module))))


def _words(module: Module) -> list[str]:
    data = bytearray(module.data)
    for comment in walk(module.root, "comment", "line_comment", "block_comment"):
        data[comment.start_byte : comment.end_byte] = b" " * (comment.end_byte - comment.start_byte)
    return re.findall(r"\w+|\S", data.decode("latin-1"))
