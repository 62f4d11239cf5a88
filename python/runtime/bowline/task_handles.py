"""Handles for calls that were started without waiting for their result."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any, Generic, TypeVar

from ..client import AsyncClientBase, ClientBase, SyncClientBase
from ..flow import Deadline, Flow, run_async, run_sync
from ..iterators import AsyncStream, Stream
from ..operation import Call
from .messages import TaskUpdate
from .task_follower import TaskFollower
from .transport import AcceptedCall, BowlineTransport

Result = TypeVar("Result")
Client = TypeVar("Client", bound=ClientBase)


class _TaskBase(Generic[Client]):
    def __init__(self, client: Client, transport: BowlineTransport, call: Call, accepted: AcceptedCall) -> None:
        self._client = client
        self._transport = transport
        self._call = call
        self._accepted = accepted
        self._follower = accepted.outcome if isinstance(accepted.outcome, TaskFollower) else None

    @property
    def url(self) -> str | None:
        """The URL for the `_resume` method. None if the server responded without creating a task."""
        return self.latest.url

    @property
    def latest(self) -> TaskUpdate:
        """The most recent update. The task is followed only while its result or its updates are awaited."""
        return TaskUpdate(state="succeeded") if self._follower is None else self._follower.latest

    def _restart_deadline(self, timeout: float | None) -> Call:
        call = replace(self._call, deadline=Deadline(self._call.operation.id, timeout))
        if self._follower is not None:
            self._follower.call = call
        return call

    def _wait_for_result(self, timeout: float | None) -> Flow[Any]:
        call = self._restart_deadline(timeout)
        _, result = yield from self._client._receive(call, self._transport.finish(call, self._accepted))
        return result


class Task(_TaskBase[SyncClientBase], Generic[Result]):
    """A running call. Iterating yields its updates until it ends."""

    def result(self, timeout: float | None = None) -> Result:
        """Waits for the result. After `timeout` seconds it raises `RequestTimeoutError`, and the task runs on."""
        result: Result = run_sync(self._wait_for_result(timeout), self._client._http)
        return result

    def cancel(self) -> None:
        """Requests cancellation. An effect that has started may still complete; `result` reports the outcome."""
        if self._follower is not None:
            run_sync(self._follower.cancel(), self._client._http)

    def __iter__(self) -> Iterator[TaskUpdate]:
        self._restart_deadline(None)
        return iter([self.latest] if self._follower is None else Stream(self._follower, self._client._http))


class AsyncTask(_TaskBase[AsyncClientBase], Generic[Result]):
    """A running call. Iterating yields its updates until it ends."""

    async def result(self, timeout: float | None = None) -> Result:
        """Waits for the result. After `timeout` seconds it raises `RequestTimeoutError`, and the task runs on."""
        result: Result = await run_async(self._wait_for_result(timeout), self._client._http)
        return result

    async def cancel(self) -> None:
        """Requests cancellation. An effect that has started may still complete; `result` reports the outcome."""
        if self._follower is not None:
            await run_async(self._follower.cancel(), self._client._http)

    async def __aiter__(self) -> AsyncIterator[TaskUpdate]:
        self._restart_deadline(None)
        if self._follower is None:
            yield self.latest
            return
        async with AsyncStream[TaskUpdate](self._follower, self._client._http) as updates:
            async for update in updates:
                yield update
