"""What one run of the program did."""

import os
import re
import signal
from dataclasses import dataclass

from workbench.facts.failure import Failure
from workbench.runtime.wire import Reply

SHOWN_CHARACTERS = 80
WRONG_RESULT = "wrong-result"  # the kind of failure in which a run does not meet its expectation
SHELL_SIGNAL_BASE = 128
_SIGNALS = {signal.SIGSEGV: "wild-access", signal.SIGBUS: "wild-access", signal.SIGFPE: "division-by-zero"}


@dataclass(frozen=True)
class Run:
    data: bytes
    reply: Reply
    failure: Failure | None = None  # what ended it early
    warnings: tuple[Failure, ...] = ()  # undefined behaviour that it survived
    leaks: tuple[Failure, ...] = ()  # one for each allocation stack; empty unless leaks were asked for
    own_error: Failure | None = None  # that a changed script raised by itself, which is no fault of the package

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
        if self.failure and self.failure.kind != WRONG_RESULT:
            return self.failure.headline
        output = self.reply.stdout.decode(errors="replace").strip()
        complaint = self.complaint.decode(errors="replace").strip()
        if complaint and not output:
            return f"exit {self.reply.status >> 8}, says {_shown(complaint)} on standard error"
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
    if number := _ending_signal(reply.status):
        kind = next((kind for known, kind in _SIGNALS.items() if known == number), "abort")
        return Failure(kind=kind, message=signal.strsignal(number) or "")
    return None


def _ending_signal(status: int) -> int:
    """A shell that outlives the program turns the signal of a crash into an exit status."""
    if os.WIFSIGNALED(status):
        return os.WTERMSIG(status)
    number = (status >> 8) - SHELL_SIGNAL_BASE
    return number if number in (*_SIGNALS, signal.SIGABRT, signal.SIGILL) else 0
