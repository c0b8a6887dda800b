"""What the work has to tell the engineer, beside its result."""

import threading
from collections.abc import Callable


class Log:
    def __init__(self, progress: Callable[[str], None] = lambda _: None) -> None:
        self._progress = progress
        self._thread = threading.local()
        self._commands: dict[str, None] = {}
        self._warnings: dict[str, None] = {}

    def silence_thread(self) -> None:
        """What this thread does is no part of the step in hand."""
        self._thread.is_silent = True

    def progress(self, text: str) -> None:
        if not hasattr(self._thread, "is_silent"):
            self._progress(text)

    def command(self, line: str) -> None:
        if not hasattr(self._thread, "is_silent"):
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
