"""A write that rewinding has found, in words."""

import re
from itertools import takewhile

from msgspec import Struct

from workbench.facts.failure import Frame

_DECORATION = re.compile(r"^_*(?:interceptor_|asan_|GI_+|IO_|libc_|isoc\d+_)*|_(?:chk|unlocked)$|64$")
_READS = re.compile(r"f?read|p?readv?|recv\w*|fgets|getline|getdelim|v?f?scanf|mmap|std::\w*stream.*|std::getline.*")
_ALLOCATES = re.compile(r"malloc|calloc|posix_memalign|aligned_alloc|memalign|operator new.*")
_FREES = re.compile(r"free|operator delete.*")


class Write(Struct, frozen=True):
    frames: tuple[Frame, ...]
    pc: int  # where the tree's code goes on after it; 0 if none of that is on the stack
    by_kernel: bool
    is_argument: bool  # a function has put its argument in place
    is_stale: bool  # it was to another variable, which had this part of the stack earlier


def described(expression: str, write: Write) -> str:
    own = [frame for frame in write.frames if frame.in_tree]
    if write.is_stale:
        return f"{expression} was never set. It holds what an earlier call left on the stack."
    call = _library_call(write)
    if not own:
        return f"{expression} was written outside your tree, under {call}."
    if write.is_argument:
        caller = f"at {own[1].place}" if own[1:] else "outside your tree"
        return f"{expression} was passed to {own[0].function} {caller}."
    if write.frames[0].in_tree:
        return f"{expression} was written at {own[0].place}, in {own[0].function}."
    where = f"{call} at {own[0].place}"
    if write.by_kernel or _READS.fullmatch(call):
        return f"{expression} came in from outside the program, through {where}."
    if _ALLOCATES.fullmatch(call):
        return f"{expression} is as the allocation left it: {where}."
    if _FREES.fullmatch(call):
        return f"{expression} was overwritten when its block was freed: {where}."
    return f"{expression} was written by {where}."


def _library_call(write: Write) -> str:
    """The outermost named function that is not the tree's."""
    outside = [frame.function for frame in takewhile(lambda frame: not frame.in_tree, write.frames) if frame.function]
    return _DECORATION.sub("", outside[-1]) if outside else "a library call"
