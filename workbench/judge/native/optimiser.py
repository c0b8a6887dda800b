"""Does a patch still do anything in a release build?"""

import re
from collections.abc import Collection

from workbench.code.source import Source
from workbench.languages.c.build import NativeBuilder
from workbench.runtime.sandbox import Finished

# __LINE__ is pinned, or any added line would change the code.
RELEASE = ("-O2", "-DNDEBUG", "-g0", "-w", "-S", "-o", "-", "-U__LINE__", "-D__LINE__=0")
_LABEL = re.compile(rb"\.L\w+|\b\w+\.\d+\b|#.*")


def release_code(builder: NativeBuilder, source: Source, functions: Collection[str]) -> bytes | None:
    """The optimised assembly of some functions. The file's others are cut down, since a large file takes long."""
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
        finished = builder.shell(compilations[0].line(*RELEASE))
    return _LABEL.sub(b"", finished.output) if finished.status == 0 else None


def strict_compile(builder: NativeBuilder, source: Source) -> Finished | None:
    """With the project's own warnings, which the workbench's builds turn off; only if they can stop a build."""
    compilations = builder.compilations(source.file)
    if not compilations or not any(word.startswith(("-Werror", "-pedantic-errors")) for word in compilations[0].argv):
        return None
    with builder.bench.workspace.trying(source.file, source.data):
        return builder.shell(compilations[0].line("-fsyntax-only", warnings=True))
