"""Follows a task through its event stream, or by polling."""

from __future__ import annotations

import codecs
import time
from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import httpx

from ..errors import (
    ApiError,
    InvalidInputError,
    InvalidOutputError,
    NetworkError,
    create_http_error,
    translate_value_errors,
)
from ..flow import ChunkReader, Deadline, Flow, close_response, read_stream, resolve
from ..operation import Call, ItemSource, Reply
from ..rest.transport import get_retry_delay
from ..sse import Event, EventParser
from ..values import UNSET, parse_json
from .http_client import NETWORK_TIMEOUT, HttpClient
from .locks import sleep_within
from .messages import Progress, TaskStatus, TaskUpdate, validate_message
from .pins import Target
from .urls import resolve_link

# A server writes to a stream at once and then every 15 seconds. If a proxy buffers it, the client polls.
_STREAM_IDLE_TIMEOUT = 20
_MIN_POLL_INTERVAL = 0.25
_MAX_POLL_INTERVAL = 60
_MAX_OUTAGE_SECONDS = 300


@dataclass
class _EventStream:
    response: httpx.Response
    reader: ChunkReader
    idle_timeout: float
    parser: EventParser
    decoder: codecs.IncrementalDecoder
    has_received_data: bool = False


class TaskFollower(ItemSource):
    """Produces each `TaskUpdate` of the task at `url`. `load` or `accept_status` must be called first."""

    latest: TaskUpdate
    _status: TaskStatus
    _reply: Reply

    def __init__(self, http: HttpClient, target: Target, call: Call, url: str) -> None:
        self.url = url
        self.call = call
        self._http = http
        self._target = target
        self._updates: deque[TaskUpdate] = deque()
        self._last_event_id = 0
        self._may_stream = target.server.manifest.has_feature("streams")
        self._stream: _EventStream | None = None
        self._poll_interval = 0.0
        self._last_response_at = time.monotonic()
        self.latest = TaskUpdate(state="queued")

    def accept_status(self, response: httpx.Response, content: bytes) -> None:
        """Takes the body of a 202 response or of a poll."""
        operation = self.call.operation.id
        with translate_value_errors(InvalidOutputError, operation, response):
            data = parse_json(content)
            status = validate_message(TaskStatus, data)
        if status.capability not in (None, operation):
            raise InvalidInputError(operation, f"{self.url} is a task of {status.capability}.")
        self._status, self._reply = status, Reply(data, response)
        self._last_response_at = time.monotonic()
        # The status reflects all events up to `last_event_id`.
        self._last_event_id = status.last_event_id or self._last_event_id
        delay = get_retry_delay(0, response.headers.get("retry-after", "1"))
        self._poll_interval = min(max(delay, _MIN_POLL_INTERVAL), _MAX_POLL_INTERVAL)
        self._publish(status)

    def load(self) -> Flow[None]:
        self.accept_status(*(yield from self._http.send(self._target.create_request(self.url, self.call))))

    def cancel(self) -> Flow[None]:
        """Has a deadline of its own, since that of the call may have passed."""
        call = replace(self.call, deadline=Deadline(self.call.operation.id, NETWORK_TIMEOUT))
        yield from self._http.send(replace(self._target.create_request(self.url, call), method="DELETE"))

    def read(self) -> Flow[Any]:
        while not self._updates:
            if self.latest.is_terminal:
                return UNSET
            yield from self._wait_for_change()
        update = self._updates.popleft()
        if (on_update := dict[str, Any](self.call.options).get("on_update")) is not None:
            yield from resolve(partial(on_update, update))
        return update

    def close(self) -> Flow[None]:
        stream, self._stream = self._stream, None
        if stream is not None:
            yield from close_response(stream.response)

    def wait(self) -> Flow[Reply]:
        """Returns the last status, with the unverified result. Raises the task's problem unless it succeeded."""
        try:
            while (yield from self.read()) is not UNSET:
                pass
        except GeneratorExit:
            raise
        except BaseException:
            yield from self.close()
            raise
        operation, state, problem = self.call.operation.id, self._status.state, self._status.problem
        if state == "succeeded":
            return self._reply
        if problem is None or not isinstance(problem.get("status"), int):
            raise InvalidOutputError(operation, f"The task ended as {state}, without a result or a problem.")
        raise create_http_error(operation, problem["status"], httpx.Headers(), problem)

    def _wait_for_change(self) -> Flow[None]:
        """Reads one chunk of the stream. Without a stream, or at its end, polls once."""
        if self._stream is None:
            yield from self._open_stream()
        if self._stream is None:
            yield from sleep_within(self.call.deadline, self._poll_interval)
        elif (yield from self._read_events(self._stream)):
            return
        else:
            self._may_stream = self._stream.has_received_data
            yield from self.close()
        try:
            yield from self.load()
        except ApiError as error:
            if not error.retryable or time.monotonic() - self._last_response_at > _MAX_OUTAGE_SECONDS:
                raise
        if not self._updates:
            # This prevents a busy loop if the stream keeps ending at once.
            yield from sleep_within(self.call.deadline, _MIN_POLL_INTERVAL)

    def _open_stream(self) -> Flow[None]:
        # httpx fixes the read timeout of a body at its first read, so the stream is reopened as the deadline nears.
        idle_timeout = min(_STREAM_IDLE_TIMEOUT, self.call.deadline.get_remaining() / 2)
        url = resolve_link(self._status.stream, self._target.server.identity["base"], "tasks/")
        if url is None or not self._may_stream or idle_timeout < _MIN_POLL_INTERVAL:
            return
        headers = {"accept": "text/event-stream", "last-event-id": str(self._last_event_id)}
        request = replace(self._target.create_request(url, self.call, headers), is_streamed=True, retries=0)
        try:
            response, _ = yield from self._http.send(request)
        except ApiError as error:
            self._may_stream = error.retryable
            return
        reader = read_stream(response, self.call.deadline)
        response.request.extensions["timeout"]["read"] = idle_timeout
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._stream = _EventStream(response, reader, idle_timeout, EventParser(), decoder)

    def _read_events(self, stream: _EventStream) -> Flow[bool]:
        """Returns False if the stream or the task has ended."""
        if not stream.response.headers.get("content-type", "").startswith("text/event-stream"):
            return False
        if self.call.deadline.get_remaining() < stream.idle_timeout:
            return False
        try:
            chunk = yield from stream.reader.read()
        except NetworkError:
            return False
        if chunk is None:
            return False
        stream.has_received_data = True
        self._last_response_at = time.monotonic()
        with translate_value_errors(InvalidOutputError, self.call.operation.id, stream.response):
            return all(map(self._accept_event, stream.parser.feed(stream.decoder.decode(chunk))))

    def _accept_event(self, event: Event[str]) -> bool:
        """Returns False for a terminal state. That is reported from the next poll, which also has the result."""
        if event.id is not None and event.id.isdecimal():
            if int(event.id) <= self._last_event_id:
                return True
            self._last_event_id = int(event.id)
        if event.event == "progress":
            progress = validate_message(Progress, parse_json(event.data))
            self._publish(TaskUpdate(state="running", progress=progress, stopping=self.latest.stopping))
        elif event.event == "state":
            update = validate_message(TaskUpdate, parse_json(event.data))
            if update.is_terminal:
                return False
            if update.stopping:
                update.progress = self.latest.progress
            self._publish(update)
        return True

    def _publish(self, source: TaskUpdate) -> None:
        update = TaskUpdate(
            state=source.state,
            progress=source.progress,
            approval=source.approval,
            stopping=source.stopping,
            url=self.url,
        )
        if update != self.latest:
            self.latest = update
            self._updates.append(update)
