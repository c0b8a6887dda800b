"""What the work has to tell the engineer, beside its result."""

from collections.abc import Callable


class Log:
    def __init__(self, progress: Callable[[str], None] = lambda _: None) -> None:
        self.progress = progress
        self._commands: dict[str, None] = {}
        self._warnings: dict[str, None] = {}

    def command(self, line: str) -> None:
        self._commands[line] = None

    def warn(self, sentence: str) -> None:
        """It is shown after the note of the step in hand."""
        self._warnings[sentence] = None

    def take_commands(self) -> tuple[str, ...]:
        commands = tuple(self._commands)
        self._commands.clear()
        return commands

    def take_warnings(self) -> tuple[str, ...]:
        warnings = tuple(self._warnings)
        self._warnings.clear()
        return warnings
