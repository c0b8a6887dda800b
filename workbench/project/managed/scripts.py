"""What Python and JavaScript share: a script is either a program that reads the input, or the input itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.code.modules import TEST_FILE
from workbench.project.clues import Clues, Guess, local
from workbench.project.quoted import Command


@dataclass(frozen=True)
class Scripts:
    clues: Clues
    interpreter: str
    suffixes: tuple[str, ...]
    takes_arguments: re.Pattern[str]  # in a script's source
    reads_standard_input: re.Pattern[str]

    @property
    def is_attached(self) -> bool:
        return bool(self.clues.attached.source(*self.suffixes))

    def quoted(self, command: Command, script: str, arguments: tuple[str, ...]) -> Iterator[Guess]:
        """A command that runs the project's script, or the one that came with the report."""
        clues = self.clues
        file = clues.file_for(script)
        if not file:
            if self.is_attached and arguments:
                yield clues.as_quoted(self.interpreter, command, (clues.attached.name, *arguments))
        elif any((arguments, command.piped, clues.attached.exists, self._has_bug(file))):
            yield clues.as_quoted(f"{self.interpreter} {local(file)}", command, arguments)
        else:
            yield Guess([f"{command.settings}{self.interpreter} @@"], clues.script(file), is_foreign=True)

    def started(self, file: str) -> Guess:
        """How one of the project's scripts is run, by what its source reads."""
        start = f"{self.interpreter} {local(file)}"
        source = self.clues.read(file)
        if self.takes_arguments.search(source):
            return self.program(start)
        if self.reads_standard_input.search(source) or self._has_bug(file):
            return Guess([start], self.clues.attached)
        if self.clues.attached.exists:
            return self.program(start)
        return Guess([f"{self.interpreter} @@"], self.clues.script(file))

    def program(self, start: str) -> Guess:
        return Guess(self.clues.attached.runs(start), self.clues.attached)

    def drivers(self) -> Iterator[Guess]:
        """For a trace that does not reach back to where the program started."""
        return map(self.started, self.clues.drivers(*self.suffixes))

    def _has_bug(self, file: str) -> bool:
        """The input is laid over the tree, so a patch to a file that is the input would have no effect."""
        return self.clues.frame_files[:1] == [file] and not TEST_FILE.search(file)
