"""What a screen steers: a session here, one on a host's machine, or a recording."""

import contextlib
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from workbench.errors import BadInput, Cancelled, WorkbenchError
from workbench.facts.corrections import Correction
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench_sessions.journal import Pin
from workbench_sessions.moment import Moment
from workbench_sessions.pairing.messages import Look, Verb

if TYPE_CHECKING:
    from workbench_sessions.controller import Controller


class Steering(ABC):
    not_here = ""  # why what needs the tree or the sandbox cannot be done

    def __init__(self) -> None:
        self.changed: Callable[[], object] = lambda: None  # called from any thread when there is a new moment
        self.pauses: set[Stage] = set()  # a run stops after each of these
        self.progress = ""

    @property
    @abstractmethod
    def moment(self) -> Moment: ...

    @property
    def local(self) -> "Controller":
        raise BadInput(self.not_here)

    @property
    def patches(self) -> list[Patch]:
        """All that can be tried or compared."""
        return list(self.moment.state.patches)

    @property
    def is_at_end(self) -> bool:
        return self.moment.state.finished and not self.moment.state.is_out_of_time

    @property
    def drivers_look(self) -> Look | None:
        """Where someone else is looking, while they have the controls."""
        return None

    @abstractmethod
    def drive(self, verb: Verb) -> None:
        """It does not wait; a refusal shows in the moment."""

    @abstractmethod
    async def source(self, file: str) -> bytes: ...

    async def correct(self, correction: Correction) -> None:
        raise BadInput(self.not_here)

    async def pin(self, stage: Stage, text: str, pin: Pin) -> None:
        raise BadInput(self.not_here)

    async def inquire(self, inquiry: bytes) -> bytes:
        """Have the sandbox answer something that changes no state."""
        raise BadInput(self.not_here)

    def next_keys(self) -> list[tuple[str, str]]:
        """For the footer, where the usual ones do not apply."""
        return []

    def begin(self) -> None:  # noqa: B027
        """The screen is up."""

    def looking(self, look: Look) -> None:  # noqa: B027
        """For anyone who follows."""

    async def settle(self) -> None:  # noqa: B027
        """The engineer is about to decide something about the state on show."""

    def close(self) -> None:  # noqa: B027
        """The screen is gone."""


@contextlib.contextmanager
def own_faults_explained() -> Iterator[None]:
    """A fault of ours must not take the engineer's screen, or what they have typed, with it."""
    try:
        yield
    except (WorkbenchError, Cancelled):
        raise
    except OSError as error:
        raise WorkbenchError(f"{error.filename or 'The system says'}: {error.strerror}.") from error
    except Exception as error:
        raise WorkbenchError(f"The workbench has a bug: {error!r}.", detail=traceback.format_exc()) from error


def company(driver: str, others: list[str], you: str) -> str:
    """Such as `You drive, with ada`."""
    head = "You drive" if driver == you else f"{driver} drives"
    if rest := [name for name in others if name not in (driver, you)]:
        return f"{head}, with {', '.join(rest)}"
    return head
