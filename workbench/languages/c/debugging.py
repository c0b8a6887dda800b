"""Describe a build to the debugger, as the run command really started it."""

import re
from pathlib import Path

from workbench.errors import BadInput
from workbench.languages.c.program import NativeProgram
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.runner import Copy
from workbench.runtime.wire import RunRequest

GLANCE_SECONDS = 0.5  # a run says what it is made of as soon as it starts


def debug_target(program: NativeProgram, copy: Copy, data: bytes) -> DebugTarget:
    """For the program as it lies in `copy`."""
    if not program.modules:
        program.run(RunRequest(data, seconds=GLANCE_SECONDS))
    if not program.modules:
        raise BadInput("The program was not built by the workbench.", "Give a --build command that uses $CC or $CXX.")

    def moved(path: str) -> str:
        return path.replace(program.pristine.root, copy.root)

    bench = program.builder.bench
    executable, *libraries = map(moved, program.modules)
    input_path = f"{copy.private_folder}/{bench.input_name}"
    given = re.compile(rf"(?:{re.escape(copy.root)}/)?{re.escape(bench.input_name)}")
    argv = tuple(given.sub(lambda _: input_path, moved(argument)) for argument in program.arguments[1:])
    folders = ":".join(str(Path(one).parent) for one in (executable, *libraries))
    return DebugTarget(
        sandbox=bench.sandbox,
        mounts=copy.mounts,
        cwd=copy.root,
        program=executable,
        argv=argv,
        modules=tuple(libraries),
        env=program.environment(copy) | {"LD_LIBRARY_PATH": folders},
        input_path=input_path,
        input_on_stdin=not any(input_path in argument for argument in argv),
        prepare=_preparation(bench.job.run, executable),
    )


def _preparation(line: str, executable: str) -> str:
    """What the line does before it starts the program, such as making a folder for its output."""
    name = Path(executable).name.removeprefix("lt-")
    found = re.match(rf"(?s)([^@]*?)(?:;|&&)\s*[^;&\s]*\b{re.escape(name)}\b", line)
    return found[1] if found else ""
