"""Slow work that is begun before it is needed, on a core that would otherwise be idle."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from workbench.errors import WorkbenchError
from workbench.runtime.log import Log

T = TypeVar("T")
AT_ONCE = 3


class Ahead:
    """The work must make no counted run, so that it changes nothing but when the results come."""

    def __init__(self, log: Log) -> None:
        self._pool = ThreadPoolExecutor(AT_ONCE, initializer=log.silence_thread)
        self._begun: dict[Hashable, Future[Any]] = {}

    def begin(self, key: Hashable, work: Callable[[], object]) -> None:
        if key not in self._begun:
            self._begun[key] = self._pool.submit(work)

    def result(self, key: Hashable, work: Callable[[], T]) -> T:
        """What was begun, or else the work done now. It is done again if it was cancelled or ran out of time."""
        future = self._begun.pop(key, None)
        if future is None or future.cancel():
            return work()
        if future.exception() and not isinstance(future.exception(), WorkbenchError):
            return work()
        found: T = future.result()
        return found

    def close(self) -> None:
        """The sandbox's commands must have been cancelled, or it waits for them."""
        self._pool.shutdown(cancel_futures=True)
