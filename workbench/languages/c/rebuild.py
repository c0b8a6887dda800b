"""A build line as it is run the second time."""

import re

# Parts of a build line that need not, or cannot, be run a second time.
_ONCE = re.compile(
    r"\bconfigure\b|\bautoreconf\b|\bautogen\b|\bbootstrap\b|\bcmake\b(?! +--build| +--install| +-E)|"
    r"\bmeson\b(?! +compile| +install)|^\s*mkdir (?!-p)|\bmake\b.* (dist)?clean\s*$"
)
_BUILDS = re.compile(r"\b(make|ninja)\b(?!.* (dist)?clean\s*$)|--build\b|\$\{?(CC|CXX)\b(?!\S*\s*=)[^\"']* -o ")
_TOKEN = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|[(){}]|&&""")
_DEPTH = {"(": 1, "{": 1, ")": -1, "}": -1}


def again(line: str) -> str:
    """A build line without its configuring parts."""
    return " && ".join(filter(_is_repeated, _parts(line))) or line


def _is_repeated(part: str) -> bool:
    without_substitutions = re.sub(r"\$\([^()]*\)", "", part)
    return not _ONCE.search(part) or _BUILDS.search(without_substitutions) is not None


def _parts(line: str) -> list[str]:
    """Split at each && that is outside quotes and brackets."""
    parts = []
    depth = 0
    start = 0
    for token in _TOKEN.finditer(line):
        depth += _DEPTH.get(token[0], 0)
        if token[0] == "&&" and depth == 0:
            parts.append(line[start : token.start()].strip())
            start = token.end()
    return [*parts, line[start:].strip()]
