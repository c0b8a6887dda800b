"""Code with holes in it: made from one program's text, matched and filled in another's."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, permutations

Bindings = dict[str, str]
_PATH = r"[A-Za-z_]\w*(?:(?:->|\.)[A-Za-z_]\w*)*"
_TOKEN = re.compile(rf"""(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\$\w+|{_PATH}|\d\w*|[<>=!]=|&&|\|\||\S""")
_HOLE = re.compile(r"\$\d+")
_OPERAND = re.compile(rf"{_PATH}|\d\w*")
MOST_FILLINGS = 30


def generalised(old: str, new: str, names: Collection[str]) -> tuple[str, str]:
    """Holes stand for the paths that start with one of `names`, and for the numbers that both texts have."""
    holes: Bindings = {}
    shared = set(_TOKEN.findall(old)) & set(_TOKEN.findall(new))
    numbers = {word for word in shared - {"0", "1"} if word[0].isdigit()}

    def hole(found: re.Match[str]) -> str:
        word = found[0]
        if word in numbers or (_OPERAND.fullmatch(word) and re.split(r"->|\.", word)[0] in names):
            return holes.setdefault(word, f"${len(holes) + 1}")
        return word

    return _TOKEN.sub(hole, old), _TOKEN.sub(hole, new)


def matched(pattern: str, source: str) -> Bindings | None:
    """What each hole stands for, if the source has the pattern's tokens. A hole takes a path or a number."""
    wanted = _TOKEN.findall(pattern)
    found = _TOKEN.findall(source)
    if len(wanted) != len(found):
        return None
    bound: Bindings = {}
    for want, word in zip(wanted, found, strict=True):
        if _HOLE.fullmatch(want) and _OPERAND.fullmatch(word):
            bound.setdefault(want, word)
        if bound.get(want, want) != word:
            return None
    return bound


def fillings(pattern: str, bound: Mapping[str, str], names: Sequence[str]) -> Iterator[str]:
    """The holes that the match left open take each of `names` in turn."""
    unbound = sorted(set(_HOLE.findall(pattern)) - set(bound))
    free = [name for name in names if name not in bound.values()]
    for chosen in islice(permutations(free, len(unbound)), MOST_FILLINGS):
        yield _filled(pattern, {**bound, **dict(zip(unbound, chosen, strict=True))})


def _filled(pattern: str, bound: Mapping[str, str]) -> str:
    return _HOLE.sub(lambda hole: bound[hole[0]], pattern)
