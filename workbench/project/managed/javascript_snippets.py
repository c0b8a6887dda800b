"""The JavaScript in an issue, as a script: a block of code, or a session at Node's prompt."""

import re

from workbench.code.dialects import dialect_named
from workbench.project.issue import blocks

_LOADS = re.compile(r"\brequire\(|\bimport\b")
_ENTRY = re.compile(r"(?m)^> (.*(?:\n\.\.\.+ .*)*)\n?((?:(?!> ).*\n?)*)")
_STATEMENT = re.compile(r"(const|let|var|function|class|import|for|if|while|console\.)\b|[\w.]+ *=[^=]")
_LITERAL = re.compile(r"""(?:'[^'\n]*'|-?\d[\d.]*+|true|false|null|\w++(?=:)|[][{}:,\s])++""")


def snippet_in(text: str) -> str:
    """The first that loads something and parses; empty if there is none."""
    for block in blocks(text):
        source = _from_session(block) or block
        if _LOADS.search(source) and not dialect_named("javascript").parse(source.encode()).has_error:
            return source
    return ""


def _from_session(session: str) -> str:
    """Up to the first exception. The results before the last become assertions; the last is the complaint."""
    entries = []
    for typed, shown in _ENTRY.findall(session):
        entries.append((re.sub(r"(?m)^\.\.\.+ ", "", typed).rstrip("; "), shown.strip()))
        if shown.startswith(("Uncaught", "Thrown")):
            break
    if not entries:
        return ""
    *earlier, (last, _) = entries
    lines = [_asserted(typed, shown) for typed, shown in earlier]
    lines.append(last if _STATEMENT.match(last) else f"console.log({last})")
    return "".join(f"{line};\n" for line in lines)


def _asserted(typed: str, shown: str) -> str:
    if _STATEMENT.match(typed) or not _LITERAL.fullmatch(shown):
        return typed
    return f"require('node:assert').deepEqual({typed}, {shown})"
