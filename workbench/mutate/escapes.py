"""An input as a line of text that a person or a model can read and write."""

import re

_ESCAPES = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"\\": b"\\"}


def escaped(data: bytes) -> str:
    return data.decode("latin-1").encode("unicode_escape").decode()


def unescaped(text: str) -> bytes:
    """The bytes that typed text stands for. A backslash that starts no escape is itself."""
    return re.sub(
        rb"\\(x[0-9a-fA-F]{2}|[nrt\\])",
        lambda match: _ESCAPES.get(match[1]) or bytes.fromhex(match[1][1:].decode()),
        text.encode(errors="surrogateescape"),
    )
