"""Reads a response as server-sent events, JSON lines or chunks of bytes."""

from __future__ import annotations

import codecs
import re
from abc import abstractmethod
from collections import deque
from dataclasses import replace
from typing import Any

import httpx

from ..errors import HttpError, InvalidOutputError, InvalidValueError, create_http_error, translate_value_errors
from ..flow import Flow, close_response, read_stream
from ..operation import Call, ItemSource
from ..sse import Event, EventParser
from ..values import UNSET, get_at_path, is_json_text, parse_json
from . import media_types

STREAM_FORMATS = ("events", "jsonEvents", "jsonLines")
# Servers that know no media type for JSON lines send one of these.
_GENERIC_MEDIA_TYPE = re.compile(r"text/plain|application/octet-stream", re.IGNORECASE)


def open_stream(call: Call, response: httpx.Response, stream_format: str) -> Flow[ItemSource]:
    """Returns the items of `response`, whose `stream_format` is one of `STREAM_FORMATS`."""
    media_type = response.headers.get("content-type")
    is_lines = stream_format == "jsonLines"
    patterns = [media_types.JSON_ITEMS, _GENERIC_MEDIA_TYPE] if is_lines else [media_types.EVENT_STREAM]
    # grpc-gateway labels its lines as JSON. If the operation also offers plain JSON, that label means one value.
    if is_lines and "stream" not in call.operation.info and "stream" not in call.operation.info["rest"]:
        patterns.append(media_types.JSON)
    if response.status_code != 204 and media_type and not any(pattern.match(media_type) for pattern in patterns):
        yield from close_response(response)
        expected = "JSON lines" if is_lines else "text/event-stream"
        raise InvalidOutputError(call.operation.id, f"The response is {media_type}, not {expected}.")
    return _LineSource(call, response) if is_lines else _EventSource(call, response, stream_format == "jsonEvents")


class ByteSource(ItemSource):
    def __init__(self, call: Call, response: httpx.Response) -> None:
        self._operation = call.operation
        self._response = response
        self._reader = read_stream(response, call.deadline)
        self._is_closed = False

    def read(self) -> Flow[Any]:
        chunk = None if self._is_closed else (yield from self._reader.read())
        return UNSET if chunk is None else chunk

    def close(self) -> Flow[None]:
        self._is_closed = True
        yield from close_response(self._response)


class _TextSource(ByteSource):
    """Splits UTF-8 text into frames, and decodes each when it is read."""

    def __init__(self, call: Call, response: httpx.Response) -> None:
        super().__init__(call, response)
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._frames: deque[Any] = deque()
        self._is_exhausted = False

    def read(self) -> Flow[Any]:
        while not self._frames and not self._is_exhausted:
            chunk = yield from super().read()
            self._is_exhausted = chunk is UNSET
            self._frames += self._split(self._decoder.decode(chunk or b"", self._is_exhausted))
        if self._is_closed or not self._frames:
            return UNSET
        with translate_value_errors(InvalidOutputError, self._operation.id, self._response):
            return self._decode(self._frames.popleft())

    @abstractmethod
    def _split(self, text: str) -> list[Any]: ...

    @abstractmethod
    def _decode(self, frame: Any) -> Any: ...

    def _parse_item(self, text: str, is_problem: bool) -> Any:
        """Only a `Stream<T>` of a bsig server reports its failure in an item."""
        value = parse_json(text)
        if is_problem and "stream" in self._operation.info:
            raise self._create_problem_error(value)
        return value

    def _create_problem_error(self, problem: Any) -> HttpError:
        status = get_at_path(problem, ["status"])
        status = status if isinstance(status, int) else 500
        return create_http_error(self._operation.id, status, self._response.headers, problem)


class _LineSource(_TextSource):
    def __init__(self, call: Call, response: httpx.Response) -> None:
        super().__init__(call, response)
        is_sequence = media_types.JSON_SEQUENCE.search(response.headers.get("content-type", ""))
        self._separator = media_types.RECORD_SEPARATOR if is_sequence else "\n"
        self._partial_line: list[str] = []

    def _split(self, text: str) -> list[Any]:
        *lines, remainder = text.split(self._separator)
        if lines:
            lines[0] = "".join([*self._partial_line, lines[0]])
            self._partial_line = []
        self._partial_line.append(remainder)
        # A record of a JSON text sequence starts with the separator, so waiting for the next one would delay it.
        if self._is_exhausted or (remainder.endswith("\n") and is_json_text("".join(self._partial_line))):
            lines.append("".join(self._partial_line))
            self._partial_line = []
        return [line for line in lines if line.strip()]

    def _decode(self, frame: str) -> Any:
        text = frame.removeprefix(media_types.RECORD_SEPARATOR)
        return self._parse_item(text, text != frame)


class _EventSource(_TextSource):
    def __init__(self, call: Call, response: httpx.Response, is_json: bool) -> None:
        super().__init__(call, response)
        self._parser = EventParser()
        self._is_json = is_json

    def _split(self, text: str) -> list[Any]:
        return self._parser.feed(text)

    def _decode(self, frame: Event[Any]) -> Any:
        rest = self._operation.info.get("rest", {})
        if frame.data == "[DONE]" and (self._is_json or get_at_path(rest, ["stream", "flag"])):
            return UNSET
        if not self._is_json:
            return frame
        if "events" not in rest:
            return replace(frame, data=self._parse_item(frame.data, frame.event == "error"))
        data_format = rest["events"].get(frame.event)
        if data_format != "text" and is_json_text(frame.data):
            return replace(frame, data=parse_json(frame.data))
        if data_format == "json":
            raise InvalidValueError(f"The data of the event {frame.event!r} is not JSON.")
        return frame
