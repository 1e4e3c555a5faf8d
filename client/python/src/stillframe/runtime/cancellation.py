"""Interrupting the program's code when no one waits for it any longer."""

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """Not an `Exception`, so that the code being interrupted does not catch it by accident."""


class Cancellation:
    """Runs one numbered task at a time, which another thread can cancel.

    The exception arrives between two bytecodes, so a task that is blocked in C ends only when that call does.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[int, int] | None = None
        self._cancelled: set[int] = set()

    def run(self, number: int, task: Callable[[], T]) -> T:
        """Raises `Cancelled` if the task is cancelled before it ends, or was before it began."""
        thread = threading.get_ident()
        try:
            with self._lock:
                if number in self._cancelled:
                    raise Cancelled
                self._running = number, thread
            return task()
        finally:
            with self._lock:
                was_cancelled, self._running = self._running is None, None
            # An exception that is on its way must land here, not in what comes next. Any call lets it.
            if was_cancelled:
                _land()

    def cancel(self, number: int | None = None) -> None:
        """Cancels a task, or with no number whichever is running."""
        with self._lock:
            if self._running and number in (self._running[0], None):
                thread, self._running = self._running[1], None
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Cancelled))
            elif number is not None:
                self._cancelled.add(number)


def _land() -> None:
    pass
