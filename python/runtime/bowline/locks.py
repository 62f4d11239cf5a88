"""Mutual exclusion between flows, whether they run in threads, asyncio tasks or Trio tasks."""

from __future__ import annotations

from typing import Protocol, TypeVar

from ..errors import RequestTimeoutError
from ..flow import Deadline, Flow, sleep

T = TypeVar("T")
POLL_INTERVAL = 0.02


class Lock(Protocol):
    """The subset of `threading.Lock` that never blocks."""

    def acquire(self, blocking: bool, /) -> bool: ...

    def release(self) -> None: ...


def run_exclusively(lock: Lock, deadline: Deadline, flow: Flow[T]) -> Flow[T]:
    """Runs `flow` while holding `lock`. It polls, since a blocking wait would stop an event loop."""
    while not lock.acquire(False):
        yield from sleep_within(deadline, POLL_INTERVAL)
    try:
        return (yield from flow)
    finally:
        lock.release()


def sleep_within(deadline: Deadline, seconds: float) -> Flow[None]:
    """Sleeps for `seconds` or until `deadline`. Raises `RequestTimeoutError` if that has already passed."""
    remaining = deadline.get_remaining()
    if remaining <= 0:
        raise RequestTimeoutError(deadline.operation, f"The call took longer than {deadline.timeout} s.")
    yield from sleep(min(seconds, remaining))
