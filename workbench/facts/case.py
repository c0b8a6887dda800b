"""What fails is a case: a command, and the one part of it that is varied. That part is called the input."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

# bytes: a file or standard input. script: code that calls the package. test: the same, under a test runner.
# command: the program reads nothing, so the input is its own command line.
Form = Literal["bytes", "script", "test", "command"]
RUN_A_COMMAND = "sh @@"
COMMAND_NAME = "command.sh"

_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs")
_RUNNERS = r"pytest|unittest|jest|mocha|vitest|ava|tape?"
# An interpreter or a test runner, with nothing but its own options before the input.
_EXECUTES_INPUT = re.compile(
    rf"(?:^|[\s;&|/(])(?:python[\d.]*|node|npx|{_RUNNERS})"
    rf"(?:\s+(?:-[pkWXor] \S+|-[^m\s]\S*|(?:-m )?(?:{_RUNNERS})|run))*\s+(?:\./)?@@"
)
_RUNS_TESTS = re.compile(rf"\b(?:{_RUNNERS})\b|--test\b")


@lru_cache  # it is asked for every run
def form_of(run: str, input_name: str) -> Form:
    if (run, input_name) == (RUN_A_COMMAND, COMMAND_NAME):
        return "command"
    found = _EXECUTES_INPUT.search(run)
    if not (found and input_name.endswith(_SCRIPT_SUFFIXES)):
        return "bytes"
    return "test" if _RUNS_TESTS.search(found[0]) else "script"


class Expectation(Struct, frozen=True):
    """The right result. It holds only for the case that it was stated for."""

    status: int | None = None
    prints: str = ""  # somewhere in standard output

    @classmethod
    def stated(cls, words: str, form: Form) -> "Expectation":
        """`valid`, `exit N`, or else text that is printed. A script or a test says by itself that it should pass."""
        if found := re.fullmatch(r"exit (\d{1,3})", words):
            return cls(status=int(found[1]))
        must_pass = words == "valid" or form in ("script", "test")
        return cls(status=0 if must_pass else None, prints="" if words == "valid" else words)

    def unmet(self, status: int, output: bytes) -> str:
        """A sentence on how a run falls short, or nothing."""
        if self.status not in (None, status):
            return f"It should exit with {self.status}, and exits with {status}."
        if self.prints.encode() not in output:
            return f"It should print {self.prints!r}, and does not."
        return ""
