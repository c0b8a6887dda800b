"""What can go wrong in a way that the engineer can mend."""


class WorkbenchError(Exception):
    """Names a cause and the next step. It is shown as a message, never as a traceback."""

    exit_status = 2

    def __init__(self, cause: str, next_step: str = "", detail: str = "") -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause, self.next_step, self.detail = cause, next_step, detail


class BadInput(WorkbenchError):
    """A report, path, patch, option or correction that cannot be used."""


class NotReproduced(WorkbenchError):
    """The tree does not build, or the input does not show the reported failure."""

    exit_status = 3


class Cancelled(Exception):
    """The engineer stopped a step; the state is as it was before it."""
