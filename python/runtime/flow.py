"""I/O as effects, so that the synchronous and the asynchronous client share all other code.

A `Flow` is a generator that yields each `Effect` and is sent its result. `run_sync` and `run_async` perform them.
"""

from __future__ import annotations

import inspect
import math
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import httpx

from .errors import ApiError, InvalidValueError, NetworkError, RequestTimeoutError

T = TypeVar("T")
# The limits of Node's `fetch`. The default of httpx, 5 s between bytes, would end a slow call or a long poll.
_DEFAULT_TIMEOUT = httpx.Timeout(300, connect=10, pool=None)


class Effect(ABC):
    """One step that blocks, in both of its forms."""

    @abstractmethod
    def run(self, http: httpx.Client) -> Any: ...

    @abstractmethod
    async def run_async(self, http: httpx.AsyncClient) -> Any: ...


Flow: TypeAlias = Generator[Effect, Any, T]
Provided: TypeAlias = T | Callable[[], T | None] | Callable[[], Awaitable[T | None]] | None
"""A value, or a function that is called before each request. It may be `async` for an `AsyncClient`."""


def run_sync(flow: Flow[T], http: httpx.Client) -> T:
    """Performs the effects of `flow`, and returns its result."""
    resume: Callable[[Any], Effect] = flow.send
    outcome: Any = None
    while True:
        try:
            effect = resume(outcome)
        except StopIteration as stop:
            result: T = stop.value
            return result
        try:
            resume, outcome = flow.send, effect.run(http)
        except BaseException as error:  # noqa: BLE001 - The flow releases its connection and raises it again.
            resume, outcome = flow.throw, error


async def run_async(flow: Flow[T], http: httpx.AsyncClient) -> T:
    """Like `run_sync`. A cancellation is raised inside `flow`, whose cleanup is then shielded from it."""
    resume: Callable[[Any], Effect] = flow.send
    outcome: Any = None
    is_cancelled = False
    while True:
        try:
            effect = resume(outcome)
        except StopIteration as stop:
            result: T = stop.value
            return result
        try:
            resume, outcome = flow.send, await (_run_shielded(effect, http) if is_cancelled else effect.run_async(http))
        except BaseException as error:  # noqa: BLE001 - The flow releases its connection and raises it again.
            resume, outcome = flow.throw, error
            is_cancelled = is_cancelled or not isinstance(error, Exception)


async def _run_shielded(effect: Effect, http: httpx.AsyncClient) -> Any:
    """A cancelled scope of Trio or anyio would also cancel each later `await`, such as the one that cancels a task."""
    import anyio

    with anyio.CancelScope(shield=True):
        return await effect.run_async(http)


def cancel_if_abandoned(waiting: Flow[T], cancel_task: Callable[[], Flow[object]]) -> Flow[T]:
    """Runs `waiting`. If the caller stops waiting, runs `cancel_task`, so that a later approval has no effect.

    The caller has stopped after a timeout or any exception other than an `ApiError`, such as `KeyboardInterrupt`.
    """
    try:
        return (yield from waiting)
    except GeneratorExit:
        raise
    except BaseException as error:
        if isinstance(error, RequestTimeoutError) or not isinstance(error, ApiError):
            with suppress(ApiError):
                yield from cancel_task()
        raise


class Deadline:
    """The time limit of one call of `operation`. `timeout` is in seconds, and None means no limit."""

    def __init__(self, operation: str, timeout: float | None) -> None:
        if not isinstance(timeout, (int, float, type(None))):
            raise TypeError(f"`timeout` must be a number of seconds or None, got {type(timeout).__name__}.")
        self.operation = operation
        self.timeout = timeout
        self._end = math.inf if timeout is None else time.monotonic() + timeout

    def get_remaining(self) -> float:
        return self._end - time.monotonic()

    @contextmanager
    def limit_network(self) -> Iterator[float | None]:
        """Gives the remaining seconds, if there is a limit, and translates the httpx errors of the block."""
        remaining = self.get_remaining()
        try:
            if remaining <= 0:
                raise httpx.TimeoutException("")
            yield None if self.timeout is None else remaining
        except httpx.RequestError as cause:
            if isinstance(cause, httpx.TimeoutException) and self.timeout is not None:
                raise RequestTimeoutError(self.operation, f"The call took longer than {self.timeout} s.") from None
            raise NetworkError(self.operation, str(cause) or type(cause).__name__) from cause


@dataclass
class _Send(Effect):
    request: httpx.Request
    is_trusted: bool

    def run(self, http: httpx.Client) -> httpx.Response:
        return http.send(self.request, **self._prepare(http))

    async def run_async(self, http: httpx.AsyncClient) -> httpx.Response:
        return await http.send(self.request, **self._prepare(http))

    def _prepare(self, http: httpx.Client | httpx.AsyncClient) -> dict[str, Any]:
        for name, value in http.headers.items():
            if self.is_trusted or name in ("accept-encoding", "user-agent"):
                self.request.headers.setdefault(name, value)
        timeout = _DEFAULT_TIMEOUT if http.timeout == httpx.Timeout(5.0) else http.timeout
        self.request.extensions.setdefault("timeout", timeout.as_dict())
        return {"stream": True, "follow_redirects": False, "auth": http.auth if self.is_trusted else None}


def send(request: httpx.Request, deadline: Deadline, *, is_trusted: bool = True) -> Flow[httpx.Response]:
    """Returns the response with its body unread. Only a trusted request gets the httpx client's headers and `auth`."""
    with deadline.limit_network() as remaining:
        if remaining is not None:
            request.extensions["timeout"] = httpx.Timeout(remaining).as_dict()
        response: httpx.Response = yield _Send(request, is_trusted)
    return response


class ChunkReader(Effect):
    """Reads the body of `response` piece by piece."""

    def __init__(self, response: httpx.Response, deadline: Deadline) -> None:
        self._response = response
        self._deadline = deadline
        self._chunks: Iterator[bytes] | None = None
        self._async_chunks: AsyncIterator[bytes] | None = None

    def read(self) -> Flow[bytes | None]:
        """Returns the next chunk, or None at the end."""
        with self._deadline.limit_network() as remaining:
            if self._deadline.timeout is not None:
                self._response.request.extensions["timeout"]["read"] = remaining
            chunk: bytes | None = yield self
        return chunk

    def run(self, http: httpx.Client) -> bytes | None:
        self._chunks = self._chunks or self._response.iter_bytes()
        return next(self._chunks, None)

    async def run_async(self, http: httpx.AsyncClient) -> bytes | None:
        self._async_chunks = self._async_chunks or self._response.aiter_bytes()
        return await anext(self._async_chunks, None)


def read_stream(response: httpx.Response, deadline: Deadline) -> ChunkReader:
    """Returns a reader without a time limit, since the `deadline` of a stream ends when it opens."""
    timeouts = response.request.extensions["timeout"]
    if deadline.timeout is not None or timeouts == _DEFAULT_TIMEOUT.as_dict():
        timeouts["read"] = None
    return ChunkReader(response, Deadline(deadline.operation, None))


def read_body(response: httpx.Response, deadline: Deadline, max_bytes: float = math.inf) -> Flow[bytes]:
    """Reads the whole body, and closes `response`. Raises `InvalidValueError` if it is longer than `max_bytes`."""
    reader = ChunkReader(response, deadline)
    chunks = []
    size = 0
    try:
        while (chunk := (yield from reader.read())) is not None:
            chunks.append(chunk)
            size += len(chunk)
            if size > max_bytes:
                raise InvalidValueError(f"The response is over {max_bytes} bytes.")
    except GeneratorExit:
        raise
    except BaseException:
        yield from close_response(response)
        raise
    return b"".join(chunks)


@dataclass
class _Close(Effect):
    response: httpx.Response

    def run(self, http: httpx.Client) -> None:
        self.response.close()

    async def run_async(self, http: httpx.AsyncClient) -> None:
        await self.response.aclose()


def close_response(response: httpx.Response) -> Flow[None]:
    """Releases the connection of `response`."""
    yield _Close(response)


@dataclass
class _Sleep(Effect):
    seconds: float

    def run(self, http: httpx.Client) -> None:
        time.sleep(self.seconds)

    async def run_async(self, http: httpx.AsyncClient) -> None:
        # httpx depends on anyio, which serves both asyncio and Trio. A synchronous program never loads it.
        import anyio

        await anyio.sleep(self.seconds)


def sleep(seconds: float) -> Flow[None]:
    yield _Sleep(seconds)


@dataclass
class _Invoke(Effect):
    function: Callable[[], Any]

    def run(self, http: httpx.Client) -> Any:
        result = self.function()
        if inspect.iscoroutine(result):
            result.close()
            raise TypeError("An `async` function was passed to `Client`. Use `AsyncClient`, or a plain function.")
        return result

    async def run_async(self, http: httpx.AsyncClient) -> Any:
        result = self.function()
        return await result if inspect.isawaitable(result) else result


def resolve(source: Any) -> Flow[Any]:
    """Returns `source`, or its result if it is a function."""
    return (yield _Invoke(source)) if callable(source) else source
