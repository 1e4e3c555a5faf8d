"""Running the console's `await` while the program's own tasks stay stopped."""

import asyncio
import contextvars
import heapq
from collections.abc import Coroutine
from typing import Any

NAME = "debugger"
IS_OURS = contextvars.ContextVar(NAME, default=False)


def complete(coroutine: Coroutine[Any, Any, Any]) -> Any:
    running = asyncio._get_running_loop()
    if running is None:
        return run_apart(coroutine)
    stopped = asyncio.current_task(running)
    if stopped:
        asyncio.tasks._leave_task(running, stopped)
    try:
        return run_within(running, coroutine) if isinstance(running, asyncio.BaseEventLoop) else run_apart(coroutine)
    finally:
        asyncio._set_running_loop(running)
        if stopped:
            asyncio.tasks._enter_task(running, stopped)


def run_apart(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """In a loop of its own, as there is none or it is written in C."""
    asyncio._set_running_loop(None)
    loop = asyncio.SelectorEventLoop()
    try:
        return loop.run_until_complete(asyncio.Task(coroutine, loop=loop, name=NAME))
    finally:
        loop.close()


def run_within(loop: Any, coroutine: Coroutine[Any, Any, Any]) -> Any:
    """In the program's loop, which its connections belong to. What that had to do is put back afterwards."""
    held, timers, loop._scheduled = take_ready(loop), loop._scheduled, []
    # The threads of its own executor are stopped too.
    executor, loop._default_executor = loop._default_executor, None
    context = contextvars.copy_context()
    context.run(IS_OURS.set, True)
    task = context.run(asyncio.Task, coroutine, loop=loop, name=NAME)

    def turn() -> None:
        for handle in take_ready(loop):
            is_step = isinstance(getattr(handle._callback, "__self__", None), asyncio.Task)
            (held if is_step and not handle._context.get(IS_OURS) else loop._ready).append(handle)
        loop._run_once()

    try:
        while not task.done():
            turn()
        return task.result()
    finally:
        # It may have been given up.
        if task.cancel():
            turn()
        ours, loop._default_executor = loop._default_executor, executor
        if ours:
            ours.shutdown(wait=task.done() and not task.cancelled())
        loop._ready.extendleft(reversed(held))
        loop._scheduled += timers
        heapq.heapify(loop._scheduled)


def take_ready(loop: Any) -> list[Any]:
    """Other threads may add to it meanwhile."""
    return [loop._ready.popleft() for _ in range(len(loop._ready))]
