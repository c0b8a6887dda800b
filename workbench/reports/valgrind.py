"""Memcheck's errors."""

import re
from itertools import islice

from workbench.facts.failure import Access, Failure, Frame
from workbench.reports.access import offset_of
from workbench.reports.frames import function_name, number_in
from workbench.reports.kinds import is_null_page, looked_up

ERRORS = 200
_LINE = re.compile(r"==\d+==(.*)")
_HEADLINE = re.compile(r"(?m)^(?= \S)")  # a headline is indented least
_ADDRESS = re.compile(r"[Aa]ddress (0x[0-9A-Fa-f]+)")
_FRAME = re.compile(
    r" +(?P<lead>at|by) 0x[0-9A-F]+: (?P<function>.+?)"
    r"(?: \((?:in (?P<module>/.*)|(?P<file>[^()]+):(?P<line>\d{1,9}))\))?$"
)
_ACCESS = re.compile(r"Invalid (read|write) of size (\d{1,9})")
_BLOCK = re.compile(r"is ([\d,]{1,20}) bytes (after|before|inside) a block of size ([\d,]{1,20}) (alloc|free)'d")
_KINDS = {
    r"Invalid (read|write)|Jump to the invalid": "wild-access",
    r"Invalid free": "bad-free",
    r"Mismatched free": "alloc-dealloc-mismatch",
    r".*uninitialised (value|byte)": "uninitialized-value",
    r".* are definitely lost in loss": "memory-leak",
    r"Process terminating .*SIGFPE": "division-by-zero",
    r"Process terminating .*SIGABRT": "abort",
    r"Process terminating .*SIGSEGV": "wild-access",
}


def read(text: str) -> list[Failure]:
    if " at 0x" not in text:
        return []
    own_lines = "\n".join(line.rstrip(" `") for line in _LINE.findall(text))
    failures = filter(None, map(_failure, _HEADLINE.split(own_lines)))
    return sorted(islice(failures, ERRORS), key=lambda one: one.kind == "memory-leak")


def _failure(error: str) -> Failure | None:
    headline = error.partition("\n")[0].strip()
    stated = looked_up(_KINDS, headline, "", re.match)
    stacks = _stacks(error)
    if not (stated and stacks):
        return None
    block = _BLOCK.search(error)
    is_freed = block is not None and block[4] == "free"
    access = _access(headline, block)
    kind = _kind(stated, error, access, is_freed=is_freed)
    frames, *others = stacks
    freed_at = others.pop(0) if is_freed and others else ()
    if kind == "memory-leak":
        others.insert(0, frames)
    return Failure(
        kind=kind,
        message=f"Valgrind: {headline}",
        frames=frames,
        freed_at=freed_at,
        allocated_at=others[-1] if others else (),
        access=access,
        sanitizer="memory" if kind == "uninitialized-value" else "address",
    )


def _stacks(error: str) -> list[tuple[Frame, ...]]:
    """The error's own, then those of the block's release and its allocation, as far as it has them."""
    stacks: list[list[Frame]] = []
    for found in filter(None, map(_FRAME.match, error.split("\n"))):
        if found["lead"] == "at" or not stacks:
            stacks.append([])
        words = found.groupdict("")
        function = function_name(words["function"].strip("?"))
        line = number_in(found, "line")
        stacks[-1].append(Frame(function=function, file=words["file"], line=line, module=words["module"]))
    return list(map(tuple, stacks))


def _access(headline: str, block: re.Match[str] | None) -> Access | None:
    sized = _ACCESS.match(headline)
    if not (sized and block):
        return None
    distance = int(block[1].replace(",", ""))
    size = int(block[3].replace(",", ""))
    offset = offset_of(distance, block[2], size)
    return Access(write=sized[1] == "write", size=int(sized[2]), offset=offset, object_size=size)


def _kind(stated: str, error: str, access: Access | None, *, is_freed: bool) -> str:
    """The kind that the headline states, made exact by the rest of the error."""
    if access:
        return "heap-use-after-free" if is_freed else "heap-buffer-overflow"
    if is_null_page(_ADDRESS.search(error)):
        return "null-dereference" if stated == "wild-access" else stated
    if stated == "bad-free" and is_freed:
        return "double-free"
    if re.search("can't grow stack|Can't extend stack", error):
        return "stack-overflow"
    return stated
