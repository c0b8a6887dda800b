"""Describe a build to the debugger, as the run command really started it."""

import re
from pathlib import Path

from workbench.debugger.target import DebugTarget
from workbench.errors import BadInput
from workbench.lab.program import Program, Setting
from workbench.lab.workspace import TREE


def debug_target(setting: Setting, program: Program) -> DebugTarget:
    if not program.modules:
        raise BadInput("The program was not built by the workbench.", "Give a --build command that uses $CC or $CXX.")
    runner, (executable, *modules) = program.pristine, program.modules
    private = "/tmp" if runner.root == TREE else str(runner.tree.parent)
    input_path = f"{private}/{setting.input_name}"
    given = re.compile(rf"(?:{re.escape(runner.root)}/)?{re.escape(setting.input_name)}")
    argv = tuple(given.sub(lambda _: input_path, argument) for argument in program.arguments[1:])
    # What the line does before it starts the program, such as making a folder for its output.
    name = Path(executable).name.removeprefix("lt-")
    prepare = re.match(rf"(?s)([^@]*?)(?:;|&&)\s*[^;&\s]*\b{re.escape(name)}\b", setting.line)
    return DebugTarget(
        sandbox=setting.sandbox,
        mounts=runner.mounts,
        cwd=runner.root,
        program=executable,
        argv=argv,
        modules=tuple(modules),
        env=runner.environment() | {"LD_LIBRARY_PATH": ":".join(str(Path(one).parent) for one in program.modules)},
        input_path=input_path,
        input_on_stdin=not any(input_path in argument for argument in argv),
        prepare=prepare[1] if prepare else "",
    )
