"""What an optimising compiler makes of a patch: the code that is left, and its warnings."""

import re
from collections.abc import Collection

from workbench.code.source import Source
from workbench.languages.c.build import NativeBuilder
from workbench.runtime.sandbox import Finished

# __LINE__ is pinned, or any added line would change the code.
RELEASE = ("-O2", "-DNDEBUG", "-g0", "-w", "-S", "-o", "-", "-U__LINE__", "-D__LINE__=0")
# Those that mean a fault in the running program, by gcc's and clang's names.
_GRAVE = re.compile(
    r"warning: (.*?) \[-W(?:[\w-]*uninitialized|dangling[\w-]*|return-(?:local-addr|stack-address|type)|use-after-free"
    r"|free-nonheap-object|implicit-function-declaration|int-conversion|stringop-overflow|array-bounds)=?\d?\]"
)
_LABEL = re.compile(rb"\.L\w+|\b\w+\.\d+\b|#.*")


def release_code(builder: NativeBuilder, source: Source, functions: Collection[str]) -> bytes | None:
    """The optimised assembly of some functions."""
    finished = _compiled(builder, source, functions, RELEASE)
    return _LABEL.sub(b"", finished.output) if finished and finished.status == 0 else None


def grave_warnings(builder: NativeBuilder, source: Source, functions: Collection[str]) -> set[str]:
    finished = _compiled(builder, source, functions, ("-O2", "-Wall", "-g0", "-S", "-o", "/dev/null"))
    return set(_GRAVE.findall(finished.text)) if finished else set()


def _compiled(
    builder: NativeBuilder, source: Source, functions: Collection[str], flags: Collection[str]
) -> Finished | None:
    """The file's other functions are cut down, since a large file takes long."""
    compilations = builder.compilations(source.file)
    if not compilations:
        return None
    data = bytearray(source.data)
    for function in reversed(source.functions):
        body = function.body
        if function.name in functions:
            data[function.node.start_byte : function.node.start_byte] = b"__attribute__((used)) "
        elif not source.cpp and b"#" not in source.data[body.start_byte : body.end_byte]:
            data[body.start_byte : body.end_byte] = b";"
    with builder.bench.workspace.trying(source.file, bytes(data)):
        return builder.shell(compilations[0].line(*flags))


def strict_compile(builder: NativeBuilder, source: Source) -> Finished | None:
    """With the project's own warnings, which the workbench's builds turn off; only if they can stop a build."""
    compilations = builder.compilations(source.file)
    if not compilations or not any(word.startswith(("-Werror", "-pedantic-errors")) for word in compilations[0].argv):
        return None
    with builder.bench.workspace.trying(source.file, source.data):
        return builder.shell(compilations[0].line("-fsyntax-only", warnings=True))
