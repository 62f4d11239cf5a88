"""The base classes of generated Bowline clients and their groups of operations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from .. import client
from ..errors import HttpError
from ..flow import Flow, run_async, run_sync
from ..operation import Call, Operation
from .options import RequestOptions
from .task_handles import AsyncTask, Task
from .transport import DRY_RUN_MODE, AcceptedCall, BowlineTransport

T = TypeVar("T")


class _ClientBase(client.ClientBase):
    _request_option_names = RequestOptions.__optional_keys__
    _transport: BowlineTransport

    def _submit(self, call: Call) -> Flow[AcceptedCall]:
        try:
            return (yield from self._transport.start(call))
        except HttpError as error:
            client.validate_error_data(call.operation, error)
            raise


class SyncClientBase(_ClientBase, client.SyncClientBase):
    pass


class AsyncClientBase(_ClientBase, client.AsyncClientBase):
    pass


def _to_dry_run(operation: Operation) -> Operation:
    return replace(operation, result=operation.info["dryRun"])


class SyncResource(client.SyncResource):
    _client: SyncClientBase

    def _dry_run(self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None) -> T:  # type: ignore[type-var]
        return self._call(_to_dry_run(operation), arguments, options, DRY_RUN_MODE)

    def _start(self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None) -> Task[T]:
        call = self._client._create_call(operation, arguments, options)
        return self._open_task(call, self._client._submit(call))

    def _resume(self, operation: Operation, url: str, options: RequestOptions | None) -> Task[T]:
        call = self._client._create_call(operation, {}, options)
        return self._open_task(call, self._client._transport.resume(call, url))

    def _open_task(self, call: Call, flow: Flow[AcceptedCall]) -> Task[T]:
        return Task(self._client, self._client._transport, call, run_sync(flow, self._client._http))


class AsyncResource(client.AsyncResource):
    _client: AsyncClientBase

    async def _dry_run(self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None) -> T:
        return await self._call(_to_dry_run(operation), arguments, options, DRY_RUN_MODE)

    async def _start(
        self, operation: Operation, arguments: Mapping[str, Any], options: RequestOptions | None
    ) -> AsyncTask[T]:
        call = self._client._create_call(operation, arguments, options)
        return await self._open_task(call, self._client._submit(call))

    async def _resume(self, operation: Operation, url: str, options: RequestOptions | None) -> AsyncTask[T]:
        call = self._client._create_call(operation, {}, options)
        return await self._open_task(call, self._client._transport.resume(call, url))

    async def _open_task(self, call: Call, flow: Flow[AcceptedCall]) -> AsyncTask[T]:
        return AsyncTask(self._client, self._client._transport, call, await run_async(flow, self._client._http))
