"""Code in which `$name` stands for any name, as a skill's file has it: read, matched against tokens, and filled in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from workbench.code.tokens import MEMBER_SIGNS, WORD, Token

Names = dict[str, str]  # what each hole stands for, by its key

_HOLE = r"\$(?P<hole>\$|[A-Za-z_]\w*)"
_PIECE = re.compile(f"{_HOLE}|{WORD}", re.ASCII)
_FILLED = re.compile(rf"(?P<member>(?:\.|->)\s*)?{_HOLE}", re.ASCII)


class Word(NamedTuple):
    text: str  # of a hole, the name that it had
    key: str  # empty unless it is a hole. A field and a variable of one name are two holes
    margin: str  # of its line


@lru_cache(maxsize=1024)
def words_in(pattern: str) -> tuple[Word, ...]:
    found: list[Word] = []
    for line in pattern.split("\n"):
        for piece in _PIECE.finditer(line):
            text = piece["hole"] or piece[0]
            is_member = bool(found) and found[-1].text in MEMBER_SIGNS
            key = _key(text, is_member) if piece["hole"] not in (None, "$") else ""
            found.append(Word(text, key, margin_of(line)))
    return tuple(found)


def margin_of(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t"))


def keys_in(pattern: str) -> set[str]:
    return {word.key for word in words_in(pattern)} - {""}


def matches(words: Sequence[Word], tokens: Sequence[Token], known: Names) -> Iterator[tuple[int, Names]]:
    """Each index at which the tokens have the words, with `known` and what the other holes stand for there."""
    fixed = [at for at, word in enumerate(words) if not word.key]
    if not fixed:
        return
    rarest = max(fixed, key=lambda at: len(words[at].text))
    wanted = words[rarest].text
    for start in [at - rarest for at, token in enumerate(tokens) if token.word == wanted and at >= rarest]:
        names = bound(words, tokens[start : start + len(words)], known)
        if names is not None:
            yield start, names


def bound(words: Sequence[Word], tokens: Sequence[Token], known: Names) -> Names | None:
    """None unless the tokens are the words. A hole stands for one name throughout, and no two for the same."""
    if len(words) != len(tokens):
        return None
    names = dict(known)
    for word, token in zip(words, tokens, strict=True):
        may_differ = word.key and token.kind != "other"
        if not (may_differ or word.text == token.word):
            return None
        if word.key and names.setdefault(word.key, token.word) != token.word:
            return None
    distinct = {(key.startswith("."), name) for key, name in names.items()}
    return names if len(distinct) == len(names) else None


def filled(pattern: str, names: Mapping[str, str]) -> str:
    """A hole that stands for nothing keeps the name that it had."""

    def name(found: re.Match[str]) -> str:
        member = found["member"] or ""
        return member + names.get(_key(found["hole"], bool(member)), found["hole"])

    return _FILLED.sub(name, pattern)


def _key(name: str, is_member: bool) -> str:
    return f".{name}" if is_member else name
