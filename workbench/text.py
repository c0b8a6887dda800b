"""Text files as people save them: UTF-8, or whatever a byte order mark says."""

from webencodings import decode


def text_of(data: bytes, errors: str = "strict") -> str:
    """Without the mark. Line ends are left as they are."""
    text: str = decode(data, "utf-8", errors)[0]
    return text
