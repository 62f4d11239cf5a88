"""The base classes of generated clients and their groups of operations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import httpx
from typing_extensions import Self

from .arguments import to_wire
from .errors import HttpError, InvalidInputError, InvalidOutputError, InvalidValueError, translate_value_errors
from .flow import Deadline, Flow, resolve, run_async, run_sync
from .iterators import AsyncPager, AsyncStream, Pager, Stream
from .operation import Call, ItemSource, Operation, Reply, RequestOptions, Transport, find_status_key, validate_value
from .pagination import PageSource
from .sse import Event
from .values import UNSET, get_at_path, replace_at_path

T = TypeVar("T")


class _ValidatedSource(ItemSource):
    """Converts the items of a stream to the operation's `event` type."""

    def __init__(self, operation: Operation, reply: Reply) -> None:
        self._operation = operation
        self._reply = reply

    def read(self) -> Flow[Any]:
        item = yield from self._reply.value.read()
        if item is UNSET:
            return item
        operation = self._operation
        data = item.data if isinstance(item, Event) else item
        with translate_value_errors(InvalidOutputError, operation.id, self._reply.response, data):
            if not isinstance(item, Event):
                return validate_value(operation.event, item)
            # The type of a named event describes its name and its data together.
            if "events" in operation.info.get("rest", {}):
                return validate_value(operation.event, {"event": item.event, "data": data, "id": item.id})
            return replace(item, data=validate_value(operation.event, data))

    def close(self) -> Flow[None]:
        yield from self._reply.value.close()


class ClientBase:
    """What both clients do between a generated method and the transport."""

    _request_option_names = RequestOptions.__optional_keys__

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        self._transport = transport
        self._timeout = timeout

    def _create_call(
        self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None, mode: str = "result"
    ) -> Call:
        options = options or {}
        if unknown := options.keys() - self._request_option_names:
            raise TypeError(f"`request_options` has unknown keys: {', '.join(sorted(unknown))}")
        with translate_value_errors(InvalidInputError, operation.id):
            wire_input = to_wire(arguments, operation.arguments)
            body_name = get_at_path(operation.info, ["rest", "body", "parameter"])
            for name, value in to_wire(options.get("extra_properties", {})).items():
                if body_name is not None and not isinstance(wire_input.get(body_name, {}), dict):
                    raise InvalidValueError("`extra_properties` needs a body that is an object.")
                wire_input = replace_at_path(wire_input, [name] if body_name is None else [body_name, name], value)
        return Call(operation, wire_input, options, Deadline(operation.id, options.get("timeout", self._timeout)), mode)

    def _fetch(self, call: Call) -> Flow[tuple[Reply, Any]]:
        """Makes `call`. Returns the reply, and its value as the declared type."""
        return self._receive(call, self._transport.send(call))

    def _receive(self, call: Call, sending: Flow[Reply]) -> Flow[tuple[Reply, Any]]:
        operation = call.operation
        try:
            reply = yield from sending
        except HttpError as error:
            validate_error_data(operation, error)
            raise
        if reply.response is not None and "on_response" in call.options:
            yield from resolve(partial(call.options["on_response"], reply.response))
        if isinstance(reply.value, ItemSource):
            return reply, reply.value if call.mode == "download" else _ValidatedSource(operation, reply)
        with translate_value_errors(InvalidOutputError, operation.id, reply.response, reply.value):
            return reply, validate_value(operation.result, reply.value)


def validate_error_data(operation: Operation, error: HttpError) -> None:
    """Converts the `data` of a declared error to its type. An error with other data is an `http-error`."""
    key = find_status_key(error.status, operation.errors)
    if error.code != "declared-error" or key is None:
        return
    try:
        error.data = validate_value(operation.errors[key], error.data, is_complete=True)
    except InvalidValueError:
        error.code = "http-error"


class SyncClientBase(ClientBase):
    def __init__(self, transport: Transport, timeout: float | None, http_client: httpx.Client | None) -> None:
        super().__init__(transport, timeout)
        self._owns_http = http_client is None
        if isinstance(http_client, httpx.AsyncClient):
            raise TypeError("`http_client` of a `Client` must be an `httpx.Client`, got an `httpx.AsyncClient`.")
        self._http = http_client or httpx.Client()

    def close(self) -> None:
        """Closes the connections, unless they belong to the caller's `http_client`."""
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClientBase(ClientBase):
    def __init__(self, transport: Transport, timeout: float | None, http_client: httpx.AsyncClient | None) -> None:
        super().__init__(transport, timeout)
        self._owns_http = http_client is None
        if isinstance(http_client, httpx.Client):
            raise TypeError("`http_client` of an `AsyncClient` must be an `httpx.AsyncClient`, got an `httpx.Client`.")
        self._http = http_client or httpx.AsyncClient()

    async def close(self) -> None:
        """Closes the connections, unless they belong to the caller's `http_client`."""
        if self._owns_http:
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class SyncResource:
    """A group of operations. The type argument of `_call` is the return type of the generated method."""

    def __init__(self, client: SyncClientBase) -> None:
        self._client = client

    def _call(
        self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None, mode: str = "result"
    ) -> T:  # type: ignore[type-var]
        client = self._client
        _, result = run_sync(client._fetch(client._create_call(operation, arguments, options, mode)), client._http)
        typed_result: Any = Stream(result, client._http) if isinstance(result, ItemSource) else result
        return typed_result  # type: ignore[no-any-return]

    def _paginate(
        self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None
    ) -> Pager[Any, Any]:
        call = self._client._create_call(operation, arguments, options)
        return Pager(lambda: PageSource(call, self._client._fetch), self._client._http)


class AsyncResource:
    """Like `SyncResource`."""

    def __init__(self, client: AsyncClientBase) -> None:
        self._client = client

    async def _call(
        self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None, mode: str = "result"
    ) -> T:
        client = self._client
        call = client._create_call(operation, arguments, options, mode)
        _, result = await run_async(client._fetch(call), client._http)
        typed_result: Any = AsyncStream(result, client._http) if isinstance(result, ItemSource) else result
        return typed_result  # type: ignore[no-any-return]

    def _paginate(
        self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None
    ) -> AsyncPager[Any, Any]:
        call = self._client._create_call(operation, arguments, options)
        return AsyncPager(lambda: PageSource(call, self._client._fetch), self._client._http)
