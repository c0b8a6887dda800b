"""Memcheck's errors."""

import re
from itertools import islice

from workbench.facts.failure import Access, Failure, Frame
from workbench.reports.frames import function_name
from workbench.reports.kinds import NULL_PAGE_BYTES

ERRORS = 200
_LINE = re.compile(r"==\d+==(.*)")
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
    errors: list[list[str]] = [[]]
    for line in (found[1].rstrip(" `") for found in _LINE.finditer(text)) if " at 0x" in text else ():
        if re.match(r" \S", line):  # a headline is indented least
            errors.append([])
        errors[-1].append(line)
    found = filter(None, map(_failure, filter(None, errors)))
    return sorted(islice(found, ERRORS), key=lambda one: one.kind == "memory-leak")


def _failure(lines: list[str]) -> Failure | None:
    headline, body = lines[0].strip(), "\n".join(lines)
    kind = next((kind for pattern, kind in _KINDS.items() if re.match(pattern, headline)), "")
    stacks: list[list[Frame]] = []
    for frame in filter(None, map(_FRAME.match, lines)):
        stacks += [[]] * (frame["lead"] == "at" or not stacks)
        words = frame.groupdict("")
        function, line = function_name(words["function"].strip("?")), int(words["line"] or 0)
        stacks[-1].append(Frame(function=function, file=words["file"], line=line, module=words["module"]))
    if not (kind and stacks):
        return None
    sized, block = _ACCESS.match(headline), _BLOCK.search(body)
    is_freed, access = bool(block and block[4] == "free"), None
    if sized and block:
        distance, size = (int(block[at].replace(",", "")) for at in (1, 3))
        offset = {"after": size + distance, "before": -distance}.get(block[2], distance)
        access = Access(write=sized[1] == "write", size=int(sized[2]), offset=offset, object_size=size)
        kind = "heap-use-after-free" if is_freed else "heap-buffer-overflow"
    elif (address := re.search(r"[Aa]ddress (0x[0-9A-Fa-f]+)", body)) and int(address[1], 16) < NULL_PAGE_BYTES:
        kind = "null-dereference" if kind == "wild-access" else kind
    elif kind == "bad-free" and is_freed:
        kind = "double-free"
    elif "can't grow stack" in body or "Can't extend stack" in body:
        kind = "stack-overflow"
    return Failure(
        kind=kind,
        message=f"Valgrind: {headline}",
        frames=tuple(stacks[0]),
        freed_at=tuple(stacks[1]) if is_freed and stacks[1:] else (),
        allocated_at=tuple(stacks[-1]) if len(stacks) > 1 + is_freed or kind == "memory-leak" else (),
        access=access,
        sanitizer="memory" if kind == "uninitialized-value" else "address",
    )
