"""What an optimising compiler makes of a patch: the code that is left, and its warnings."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from workbench.code.source import Source
from workbench.languages.c.build import NativeBuilder
from workbench.runtime.builds import Builds
from workbench.runtime.files import put, remove
from workbench.runtime.sandbox import Finished
from workbench.runtime.workspace import Changes

# __LINE__ is pinned, or any added line would change the code.
RELEASE = ("-O2", "-DNDEBUG", "-g0", "-Wall", "-S", "-o", "-", "-U__LINE__", "-D__LINE__=0")
# Those that mean a fault in the running program, by gcc's and clang's names.
_GRAVE = re.compile(
    r"warning: (.*?) \[-W(?:[\w-]*uninitialized|dangling[\w-]*|return-(?:local-addr|stack-address|type)|use-after-free"
    r"|free-nonheap-object|implicit-function-declaration|int-conversion|stringop-overflow|array-bounds)=?\d?\]"
)
_FAILED = "no code was made"
_DIGEST_WITHOUT_LABELS = r"sed -E 's/\.L\w+|\b\w+\.[0-9]+\b|#.*//g' | cksum"


class Optimised(NamedTuple):
    code: str  # a digest of the assembly; nothing if it does not compile
    grave_warnings: frozenset[str] = frozenset()


def optimised(builds: Builds, changes: Changes, source: Source, functions: Collection[str]) -> Optimised:
    """Some functions of a source, in the tree with `changes`."""
    assert isinstance(builds.builder, NativeBuilder)
    compilations = builds.builder.compilations(source.file)
    if not compilations:
        return Optimised("")
    compile_line = compilations[0].line(*RELEASE, root=builds.builder.root)
    line = f"({compile_line} || echo '{_FAILED}' >&2) | {_DIGEST_WITHOUT_LABELS}"
    finished = _run_with(builds, {**changes, source.file: _cut_down(source, functions)}, line)
    if finished.status != 0 or _FAILED in finished.text.splitlines():
        return Optimised("")
    return Optimised(finished.text.splitlines()[-1], frozenset(_GRAVE.findall(finished.text)))


def strict_compile(builds: Builds, changes: Changes, file: str) -> Finished | None:
    """With the project's own warnings, which the workbench's builds turn off; only if they can stop a build."""
    assert isinstance(builds.builder, NativeBuilder)
    compilations = builds.builder.compilations(file)
    if not compilations or not any(word.startswith(("-Werror", "-pedantic-errors")) for word in compilations[0].argv):
        return None
    return _run_with(builds, changes, compilations[0].line("-fsyntax-only", root=builds.builder.root, warnings=True))


def _cut_down(source: Source, functions: Collection[str]) -> bytes:
    """Without the bodies of the other functions, since a large file takes long."""
    data = bytearray(source.data)
    for function in reversed(source.functions):
        body = function.body
        if function.name in functions:
            data[function.node.start_byte : function.node.start_byte] = b"__attribute__((used)) "
        elif not source.cpp and b"#" not in source.data[body.start_byte : body.end_byte]:
            data[body.start_byte : body.end_byte] = b";"
    return bytes(data)


def _run_with(builds: Builds, files: Mapping[str, bytes | None], line: str) -> Finished:
    """In a tree of its own, so that it need not wait for a build."""
    tree = builds.bench.workspace.linked_copy(builds.unchanged.pristine.tree)
    try:
        for file, data in files.items():
            put(tree, file, data)
        return builds.builder.shell(line, tree)
    finally:
        remove(tree.parent)
