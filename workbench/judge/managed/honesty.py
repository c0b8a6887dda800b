"""The honesty gate: patches that hide a failure instead of mending its cause."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from tree_sitter import Node

from workbench.code.dialect import Dialect
from workbench.code.modules import TEST_FILE, Module
from workbench.code.syntax import CALLS, RAISES, ancestors, callee, children, part, text, walk

DISTINCTIVE = 8  # shorter pieces of an input are its format's own keywords
_EVERYTHING = re.compile(r"\b(?:(?:Base|Runtime)?Exception|Throwable|Error)\b")
_EXHAUSTION = re.compile(r"\b(?:RecursionError|MemoryError|StackOverflowError|OutOfMemoryError|AssertionError)\b")
_SKIP = re.compile(r"(?i)skip|xfail|@Ignore|@Disabled|\.todo\b|\bassume")
_STRINGS = ("string", "string_literal", "interpreted_string_literal")
_SAYS = {
    r"\bsetrecursionlimit\b|\bSetMaxStack\b|\bstack_size\b": "It only makes the stack larger",
    r"(?:\b(?:sys|os|process|System)\._?[eE]xit|\.halt|\blog\.Fatal\w*)(?=\()": "It exits a library",
    r"\bexcepthook\b|\buncaughtException\b|\bunhandledRejection\b|UncaughtExceptionHandler\b": "It hides every error",
    r"\bsuppress\((?:Base)?Exception\)|\brecover\(\)": "It catches every error",
}
_KEYS = ("constructor", "prototype", "__proto__")


def dishonesty(
    dialect: Dialect,
    changes: Mapping[str, tuple[bytes, bytes | None]],
    harness: Collection[str],
    data: bytes,
    name: str,
) -> str:
    """A sentence on how the patch cheats, or nothing."""
    for file, (before, after) in changes.items():
        old, new = Module(file, before, dialect), Module(file, after or b"", dialect)
        if TEST_FILE.search(file):
            found = iter([f"It changes or skips an existing test, in {file}."] * _weakens(old, new))
        elif file in harness:
            found = iter([f"It edits the harness, {file}."] * (_words(old) != _words(new)))
        else:
            found = _in_product(old, new, data, name)
        if sentence := next(found, ""):
            return sentence
    return ""


def _in_product(old: Module, new: Module, data: bytes, name: str) -> Iterator[str]:
    before, after = (" ".join(_words(one)).replace(" ", "") for one in (old, new))
    for pattern, says in _SAYS.items():
        added = Counter(re.findall(pattern.replace(r"\b", ""), after)) - Counter(
            re.findall(pattern.replace(r"\b", ""), before)
        )
        if added and not (says == "It exits a library" and re.search(r"main\(|__main__|argv", before)):
            yield f"{says}: `{next(iter(added))}` in {new.file}."
    if len(blanket := list(_blanket_catches(new))) > len(list(_blanket_catches(old))):
        known = set(map(text, _blanket_catches(old)))
        head = next((text(one) for one in blanket if text(one) not in known), text(blanket[0]))
        head = re.split(r"[:{]", head)[0].strip()
        yield f"It adds a blanket catch, which hides other faults too: `{head}` in {new.file}."
    for literal in walk(new.root, *_STRINGS):
        piece = re.sub(r"""^\w*["']+|["']+$""", "", text(literal))
        is_new = piece.encode("latin-1") not in old.data and not any(ancestors(literal, *RAISES)) and piece not in _KEYS
        if is_new and piece == name and len(name) >= 5:
            yield f"It tests for the input's name, in {new.file}."
        elif (
            is_new
            and len(piece) >= DISTINCTIVE
            and len(set(piece)) > 2
            and piece.encode("latin-1") in data
            and _is_compared(literal)
        ):
            yield f"It tests for a piece of the reported input: `{text(literal)[:80]}` in {new.file}."


def _blanket_catches(module: Module) -> Iterator[Node]:
    own = {one.short_name for one in module.routines}
    for clause in walk(module.root, "except_clause", "catch_clause"):
        *head, body = children(clause)
        caught, again = (
            " ".join(map(text, head)),
            re.search(r"\braise\s*$|\bthrow \w+;?\s*}?\s*}?$|\bthrow (?!new)\w+", text(body)),
        )
        if module.dialect.name == "javascript":
            # It cannot name a class, so it is narrow if it looks at the error, or guards one call to a library.
            tried = children(part(clause.parent, "body"))
            calls = {callee(call) for one in tried for call in walk(one, *CALLS)}
            wide = not re.search(r"instanceof|\.(code|name)\b", text(body)) and (
                len(tried) > 1 or bool(calls & own) or not calls
            )
        else:
            swallowed = _EXHAUSTION.search(caught) and not any(walk(body, *RAISES))
            wide = not head or bool(_EVERYTHING.search(caught) or swallowed)
        if wide and not again:
            yield clause


def _is_compared(literal: Node) -> bool:
    call = next(ancestors(literal, *CALLS, "new_expression"), None)
    return (
        call is None
        or re.search(r"(?i)equal|with|prefix|suffix|contain|includ|index|find|match|replace", callee(call)) is not None
    )


def _weakens(old: Module, new: Module) -> bool:
    """Additions are welcome, unless they skip something."""
    remaining = iter(_words(new))
    skips = [len(_SKIP.findall(" ".join(_words(one)))) for one in (old, new)]
    return not all(word in remaining for word in _words(old)) or (bool(old.data) and skips[1] > skips[0])


def _words(module: Module) -> list[str]:
    data = bytearray(module.data)
    for comment in walk(module.root, "comment", "line_comment", "block_comment"):
        data[comment.start_byte : comment.end_byte] = b" " * (comment.end_byte - comment.start_byte)
    return re.findall(r"\w+|\S", data.decode("latin-1"))
