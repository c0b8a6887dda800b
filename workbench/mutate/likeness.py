"""How alike two inputs are."""

import re

import numpy as np

SNIFFED_BYTES = 4096
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f]")
MAGIC_BYTES = 3
OPENINGS = {b"<": "markup", b"{": "JSON", b"[": "JSON"}  # other text does not show in its first character


def is_text(data: bytes) -> bool:
    """A fuzzer leaves a few stray bytes in text, and it is still text."""
    head = data[:SNIFFED_BYTES]
    odd = len(CONTROL.findall(head)) + head.decode(errors="replace").count("\ufffd") // 2
    return odd * 12 <= len(head)


def input_family(data: bytes) -> str:
    if not is_text(data):
        return f"binary {data[:MAGIC_BYTES].hex()}"
    return OPENINGS.get(data[:SNIFFED_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()[:1], "text")


def looks_like(sample: bytes, seed: bytes) -> bool:
    """Whether a file in the tree is likely to be in the seed's format."""
    return bool(sample) and input_family(sample) == input_family(seed)


def distance(a: bytes, b: bytes) -> int:
    """The bytes to replace, insert or delete, with one gap at most: an upper bound on the edit distance."""
    return _align(a, b)[1] + abs(len(a) - len(b))


def differing_offsets(a: bytes, b: bytes) -> list[int]:
    """The offsets in `a` that `b` replaces or lacks, or next to which it has more."""
    gap, _ = _align(a, b)
    extra = len(a) - len(b)
    before = np.flatnonzero(_differs(a[:gap], b[:gap]))
    resumes = gap + max(extra, 0)
    after = np.flatnonzero(_differs(a[resumes:], b[resumes - extra :])) + resumes
    inside = [min(gap, len(a) - 1)] if extra < 0 and a else range(gap, resumes)
    return sorted({*before.tolist(), *inside, *after.tolist()})


def _align(a: bytes, b: bytes) -> tuple[int, int]:
    """The last of the best offsets for the gap, and how many bytes differ around it."""
    size = min(len(a), len(b))
    front = _differs(a[:size], b[:size])
    back = _differs(a[len(a) - size :], b[len(b) - size :])
    if len(a) == len(b):
        return size, int(front.sum())
    costs = np.concatenate(([0], np.cumsum(front.astype(np.int32) - back)))
    gap = size - int(costs[::-1].argmin())
    return gap, int(costs[gap] + back.sum())


def _differs(a: bytes, b: bytes) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
    return np.not_equal(np.frombuffer(a, np.uint8), np.frombuffer(b, np.uint8))
