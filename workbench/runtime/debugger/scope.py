"""The names and types in scope at a line, read from debug information with no run."""

import threading
from typing import Any, Literal

import msgspec

from workbench.errors import WorkbenchError
from workbench.runtime.debugger.gdb import Garbled, Gdb, Refused
from workbench.runtime.debugger.target import DebugTarget


class Variable(msgspec.Struct, frozen=True, array_like=True):
    name: str
    type: str  # a key for `ScopeReader.type`; compare types by `Type.name`, since each unit has its own keys
    role: Literal["argument", "local", "member", "global"]
    line: int  # of its declaration; 0 for a member


class Type(msgspec.Struct, frozen=True):
    name: str  # as spelled; the rest is with typedefs, qualifiers and references stripped
    kind: Literal["int", "bool", "enum", "float", "pointer", "array", "struct", "function", "void", "other"]
    size: int = 0  # 0 for a struct that is opaque where the variable was found
    signed: bool = False
    length: int | None = None
    target: str | None = None  # the key of the pointee, element or return type
    fields: tuple[tuple[str, str], ...] = ()  # (name, key), with bases flattened; a function's nameless parameters
    enumerators: tuple[tuple[str, int], ...] = ()


class ScopeReader:
    """Starts gdb on first use."""

    def __init__(self, target: DebugTarget) -> None:
        self._target = target
        self._gdb: Gdb | None = None
        self._answers: dict[tuple[object, ...], Any] = {}
        self._turn = threading.Lock()  # probes are written on every core, and gdb's answers do not say whose they are

    def variables(self, file: str, line: int) -> tuple[Variable, ...]:
        """What is declared up to and on this line, innermost first. Nothing, if the file is not in the program."""
        found = self._ask(tuple[Variable, ...], "variables", self._target.cwd, file, line)
        unshadowed: dict[str, Variable] = {}
        for variable in found:
            unshadowed.setdefault(variable.name, variable)
        return tuple(unshadowed.values())

    def lookup(self, name: str, file: str) -> Variable | None:
        """A global, even if another unit defines it."""
        found: Variable | None = self._ask(Variable | None, "lookup", name, self._target.cwd, file, False)
        return found

    def function(self, name: str, file: str = "") -> Variable | None:
        """`file` tells apart static functions of one name."""
        found: Variable | None = self._ask(Variable | None, "lookup", name, self._target.cwd, file, True)
        return found

    def type(self, key: str) -> Type:
        found: Type = self._ask(Type, "describe", key)
        return found

    def close(self) -> None:
        if self._gdb:
            self._gdb.close()

    def _ask(self, shape: Any, function: str, *arguments: object) -> Any:
        question = (function, *arguments)
        with self._turn:
            if question not in self._answers:
                try:
                    answer = self._running().ask(function, *arguments)
                except WorkbenchError as error:  # these questions change nothing, so a new gdb can be asked again
                    if isinstance(error, Refused) and not isinstance(error, Garbled):
                        raise
                    self.close()
                    answer = self._running().ask(function, *arguments)
                self._answers[question] = msgspec.convert(answer, shape)
        return self._answers[question]

    def _running(self) -> Gdb:
        if not (self._gdb and self._gdb.alive):
            self._gdb = Gdb(self._target, "scope")
            self._gdb.ask("add_modules", self._target.modules)
            # After a cancelled step, the same questions in the same order give the keys their old meanings.
            for function, *arguments in self._answers:
                self._gdb.ask(str(function), *arguments)
        return self._gdb
