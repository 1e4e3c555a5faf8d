"""The locks that the program's own threads take, so often that Ctrl-C will land beside them."""

import _thread
import sys
import threading
from contextlib import AbstractContextManager


class _SteadyLock(_thread.RLock):  # type: ignore[misc]
    """CPython 3.14 handles signals after any call of C code, even the `__enter__` of a `with` that then never exits."""

    def __enter__(self) -> bool:  # type: ignore[override]
        # It handles none between a turn of a `for` and a return.
        for _ in iter(self.acquire, None):
            break
        return True


def new_lock() -> "threading.RLock":
    """A re-entrant lock that an interrupted `with` does not leave held."""
    return _SteadyLock() if sys.version_info[:2] == (3, 14) else threading.RLock()


def quick(lock: "threading.RLock") -> AbstractContextManager[object]:
    """The same lock, for `with`, which then need not bind two methods each time. That is a third of its cost."""
    methods = {"__enter__": lock.__enter__, "__exit__": lock.__exit__}
    holder: AbstractContextManager[object] = type("Quick", (), methods)()
    return holder
