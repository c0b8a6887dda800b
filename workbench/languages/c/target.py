"""Describe a build to the debugger, as the run command really started it."""

import re
from pathlib import Path

from tree_sitter import Node

from workbench.code.source import Function
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts.state import State
from workbench.languages.c.program import NativeProgram
from workbench.languages.c.types import Scope
from workbench.runtime.debugger.scope import ScopeReader
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.wire import RunRequest
from workbench.runtime.workspace import TREE


def scope_at(state: State, lab: Lab, function: Function, statement: Node) -> Scope:
    reader = lab.opened(("scopes", state.base), lambda: ScopeReader(debug_target(state, lab)))
    return Scope(reader, lab.code(state), function, statement)


def debug_target(state: State, lab: Lab) -> DebugTarget:
    program, setting = lab.program(state), lab.setting(state)
    assert state.reproduction and isinstance(program, NativeProgram)
    if not program.modules:
        program.run(RunRequest(state.reproduction.input, seconds=0.5))
    if not program.modules:
        raise BadInput("The program was not built by the workbench.", "Give a --build command that uses $CC or $CXX.")
    runner, (executable, *modules) = program.pristine, program.modules
    private = "/tmp" if runner.root == TREE else str(Path(runner.root).parent)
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
        env=program.environment(runner)
        | {"LD_LIBRARY_PATH": ":".join(str(Path(one).parent) for one in program.modules)},
        input_path=input_path,
        input_on_stdin=not any(input_path in argument for argument in argv),
        prepare=prepare[1] if prepare else "",
    )
