"""Give a report its lines back, after a log or a web page has folded it into one string."""

import html
import re
from collections.abc import Iterator

_JSON_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)"?')  # a log may have cut off its end
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\[nrt\"'/\\]|#01[12]")
_MEANINGS = {r"\n": "\n", r"\r": "", r"\t": "\t", "#011": "\t", "#012": "\n"}  # the last two are syslog's
_HTML_BREAK = re.compile(r"<br ?/?>")


def unfolded(text: str) -> Iterator[str]:
    """The text as it was before each kind of escaping that it shows signs of."""
    if r"\n" in text:
        yield _JSON_STRING.sub(_on_own_lines, text)
    if r"\n" in text or "#012" in text:
        yield _unescaped(text)
    if "&quot;" in text or "&lt;" in text or _HTML_BREAK.search(text):
        yield html.unescape(_HTML_BREAK.sub("\n", text))


def _on_own_lines(string: re.Match[str]) -> str:
    if r"\n" not in string[1]:
        return string[0]
    return f"\n{_unescaped(string[1])}\n"


def _unescaped(text: str) -> str:
    # Half of a surrogate pair could not be saved.
    return _ESCAPE.sub(_meaning, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _meaning(escape: re.Match[str]) -> str:
    if escape[0].startswith(r"\u"):
        return chr(int(escape[0][2:], 16))
    return _MEANINGS.get(escape[0], escape[0][1])
