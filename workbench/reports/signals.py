"""The last words of a program that no tool watched: the shell's, glibc's or the C++ library's. They are only a hint."""

import re

from workbench.facts.failure import Failure

# The more exact come first, since the shell adds its own line to glibc's.
_KINDS = {
    r"free\(\): double free detected.*|double free or corruption.*": "double-free",
    r"(?:free|munmap_chunk|realloc)\(\): invalid pointer|pointer being freed was not allocated": "bad-free",
    r"(?:malloc|free|realloc|malloc_consolidate)\(\): (?:invalid|corrupted|unaligned|memory).*": "heap-buffer-overflow",
    r"corrupted (?:size vs\. prev_size|double-linked list)": "heap-buffer-overflow",
    r"stack smashing detected": "stack-buffer-overflow",
    r"buffer overflow detected|Segmentation fault|segmentation fault|[Ss]egfault|Bus error|SIGSEGV": "wild-access",
    r"[Ff]loating point exception|SIGFPE": "division-by-zero",
    r"terminate called .*|Aborted(?: +\(core dumped\)|(?= *\n)|\Z)|Abort trap|Illegal instruction|SIGABRT": "abort",
    r"(?i:\btimed out\b|\*\*\*Timeout|\ATimeout\b)": "hang",
}


def read(text: str) -> list[Failure]:
    for pattern, kind in _KINDS.items():
        if found := re.search(pattern, text):
            return [Failure(kind=kind, message="The run timed out." if kind == "hang" else found[0].rstrip(" `"))]
    return []
