"""A built program, as a debugger needs to know it."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.runtime.sandbox import Mount, Sandbox


@dataclass(frozen=True)
class DebugTarget:
    """Every path is as the sandbox sees it."""

    sandbox: Sandbox
    mounts: tuple[Mount, ...]
    cwd: str  # the root of the built tree
    program: str  # sanitized, -O0 -g
    argv: tuple[str, ...]  # without the program's own name
    modules: tuple[str, ...]  # the tree's shared libraries
    env: Mapping[str, str]
    input_path: str  # in a private folder; the debugger writes the input there
    input_on_stdin: bool
    prepare: str  # a shell line to run before the program, or nothing
