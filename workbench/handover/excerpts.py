"""Inputs, long values and accesses in a few words, for the screen and the report alike."""

import difflib
import re
from os.path import commonprefix

from workbench.facts.failure import Access
from workbench.facts.state import State
from workbench.wording import counted

TEXT_SAMPLE = 256  # bytes, on each side of the place that is shown
SHORTEST_TEXT = 8  # fewer printable bytes in a row may be chance
DIFF_CONTEXT = 2  # lines


def input_pair(state: State) -> tuple[bytes, bytes] | None:
    """The failing input on show, and its twin."""
    contrast = state.contrast
    if contrast.crashing is None or contrast.twin is None:
        return None
    return contrast.variants[contrast.crashing].data, contrast.variants[contrast.twin].data


def is_text(data: bytes) -> bool:
    sample = data.decode(errors="surrogateescape")
    return 10 * sum(not (char.isprintable() or char.isspace()) for char in sample) <= len(sample) + 10


def first_difference(one: str | bytes, other: str | bytes) -> int:
    return len(commonprefix([one, other]))  # type: ignore[list-item]  # noqa: RUF071  these are not paths


def around_difference(one: str | bytes, other: str | bytes, width: int) -> tuple[str, str]:
    """The same stretch of both, of about `width` characters, that holds their first difference."""
    first = first_difference(one, other)
    as_hex = isinstance(one, bytes) and not is_text(one[max(first - TEXT_SAMPLE, 0) : first + TEXT_SAMPLE])
    count = width // 3 if as_hex else width
    start = max(min(first - count // 2, max(len(one), len(other)) - count), 0)
    return _stretch(one, start, count, as_hex=as_hex), _stretch(other, start, count, as_hex=as_hex)


def start_of(data: bytes, width: int) -> str:
    as_hex = not is_text(data[:TEXT_SAMPLE])
    return _stretch(data, 0, width // 3 if as_hex else width, as_hex=as_hex)


def _stretch(whole: str | bytes, start: int, count: int, *, as_hex: bool) -> str:
    part = whole[start : start + count]
    if isinstance(part, bytes):
        part = part.hex(" ") if as_hex else part.decode(errors="backslashreplace")
    part = part.replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t")
    before = "…" if start else ""
    after = "…" if start + count < len(whole) else ""
    return f"{before}{part}{after}" or "(empty)"


def script_diff(crashing: bytes, twin: bytes) -> list[str]:
    """From a script that fails to its twin, without the headers."""
    old, new = (data.decode(errors="backslashreplace").splitlines() for data in (crashing, twin))
    return list(difflib.unified_diff(old, new, n=DIFF_CONTEXT, lineterm=""))[2:]


def telling_parts(crashing: bytes, twin: bytes, width: int) -> tuple[bytes, bytes]:
    """Short inputs whole. Of others the line, or the text among binary data, in which the two first differ."""
    first = first_difference(crashing, twin)
    if max(len(crashing), len(twin)) <= width:
        return crashing, twin
    lead = re.search(rb"[ -~\t]*\Z", crashing[max(first - TEXT_SAMPLE, 0) : first])
    start = first - len(lead[0] if lead else b"")
    one, other = (re.split(rb"[^ -~\t]", data[start:], maxsplit=1)[0].strip() for data in (crashing, twin))
    return (one, other) if one != other and len(one) >= SHORTEST_TEXT else (crashing, twin)


def describe_access(access: Access) -> str:
    what = ("write" if access.write else "read") + (f" of {counted(access.size, 'byte')}" if access.size else "")
    if access.offset is None or access.object_size is None:
        return what
    size = counted(access.object_size, "byte")
    owner = f"{access.object_name}, {size}" if access.object_name else f"a block of {size}"
    if access.offset < 0:
        return f"{what}, {counted(-access.offset, 'byte')} before {owner}"
    if (past := access.offset - access.object_size) >= 0:
        return f"{what}, {counted(past, 'byte') if past else 'just'} past the end of {owner}"
    return f"{what} at offset {access.offset:,} of {owner}"
