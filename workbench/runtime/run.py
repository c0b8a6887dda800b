"""What one run of the program did."""

import os
import re
import signal
from dataclasses import dataclass

from workbench.facts.failure import Failure
from workbench.runtime.wire import Reply

SHOWN_CHARACTERS = 80
_SIGNALS = {signal.SIGSEGV: "wild-access", signal.SIGBUS: "wild-access", signal.SIGFPE: "division-by-zero"}


@dataclass(frozen=True)
class Run:
    data: bytes
    reply: Reply
    failure: Failure | None = None  # what ended it early
    warnings: tuple[Failure, ...] = ()  # undefined behaviour that it survived
    leaks: tuple[Failure, ...] = ()  # one for each allocation stack; empty unless leaks were asked for

    @property
    def faults(self) -> tuple[Failure, ...]:
        """All that went wrong, in the order it happened."""
        return (*self.warnings, *filter(None, [self.failure]), *self.leaks)

    @property
    def result(self) -> tuple[int, int]:
        """What the program's user would compare."""
        return self.reply.status, self.reply.digest

    @property
    def complaint(self) -> bytes:
        """Standard error, without what the sanitizers added."""
        if not self.faults:
            return self.reply.stderr
        return re.split(rb"(?m)\n?^={10}|^.*runtime error: ", self.reply.stderr, maxsplit=1)[0]

    @property
    def leaked(self) -> int:
        return self.leaks[0].leaked if self.leaks else 0

    @property
    def described(self) -> str:
        if self.failure:
            return self.failure.headline
        output = self.reply.stdout.decode(errors="replace").strip()
        return f"exit {self.reply.status >> 8}, prints {_shown(output)}"


def _shown(output: str) -> str:
    if not output:
        return "nothing"
    if len(output) > SHOWN_CHARACTERS:
        return f"{output[:SHOWN_CHARACTERS]!r}…"
    return repr(output)


def silent_failure(reply: Reply) -> Failure | None:
    """One that left no report."""
    if reply.limit:
        return Failure(kind="out-of-memory" if "memory" in reply.limit else "abort", message=f"Stopped: {reply.limit}.")
    if reply.timed_out:
        return Failure(kind="hang", message="The run timed out.")
    if os.WIFSIGNALED(reply.status):
        number = os.WTERMSIG(reply.status)
        kind = next((kind for known, kind in _SIGNALS.items() if known == number), "abort")
        return Failure(kind=kind, message=signal.strsignal(number) or "")
    return None
