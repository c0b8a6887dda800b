"""Counts runs, and stops the work. How much evidence is gathered is decided in runs, and never here."""

import math
import threading
import time
from dataclasses import dataclass

from workbench.errors import Cancelled
from workbench.facts.job import COUNTED_RUN_SECONDS

ERRAND_SECONDS = 600.0  # for a build that no budget in seconds covers


class OutOfTime(Exception):
    """The budget is spent."""


class Clock:
    def __init__(self, *, is_counted: bool) -> None:
        self.is_counted = is_counted  # only runs move it, so that the machine's speed decides nothing
        self.cancelled = threading.Event()
        self.runs = 0  # since it was started
        self._end = math.inf
        self._counting = threading.Lock()

    def start(self, seconds: float = math.inf) -> None:
        self.runs = 0
        self._end = self.now() + seconds
        self.cancelled.clear()

    def now(self) -> float:
        if self.is_counted:
            return self.runs * COUNTED_RUN_SECONDS
        return time.monotonic()

    @property
    def seconds_left(self) -> float:
        return self._end - self.now()

    @property
    def real_seconds_left(self) -> float:
        """How long a command may take."""
        if self.is_counted or math.isinf(self._end):
            return ERRAND_SECONDS
        return self.seconds_left

    def deadline(self, share: float) -> "Deadline":
        """For one piece of work, which must not spend what the later ones need."""
        return Deadline(self, self.now() + share * self.seconds_left)

    def check(self) -> None:
        """Raise if the work is to stop."""
        if self.cancelled.is_set():
            raise Cancelled
        if self.seconds_left <= 0:
            raise OutOfTime

    def count_run(self) -> None:
        with self._counting:
            self.check()
            self.runs += 1


@dataclass(frozen=True)
class Deadline:
    clock: Clock
    end: float

    @property
    def has_passed(self) -> bool:
        return self.clock.now() > self.end
