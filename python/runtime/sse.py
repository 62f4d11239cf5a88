"""Server-sent events."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
_LINE_ENDING = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Event(Generic[T]):
    """A server-sent event."""

    event: str
    """Its type, which is `message` by default."""
    data: T
    id: str | None
    """The most recent `id` field of the stream."""


class EventParser:
    """An incremental parser for `text/event-stream`, as the HTML standard defines it."""

    def __init__(self) -> None:
        self._partial_line: list[str] = []
        self._ended_in_carriage_return = False
        self._event = ""
        self._data: list[str] = []
        self._id: str | None = None

    def feed(self, chunk: str) -> list[Event[str]]:
        """Returns the events that `chunk` completes."""
        if not chunk:
            return []
        *lines, remainder = _LINE_ENDING.split(chunk.removeprefix("\n") if self._ended_in_carriage_return else chunk)
        self._ended_in_carriage_return = chunk.endswith("\r")
        if lines:
            lines[0] = "".join([*self._partial_line, lines[0]])
            self._partial_line = []
        self._partial_line.append(remainder)
        events = []
        for line in lines:
            if line:
                self._read_field(line)
                continue
            if self._data:
                events.append(Event(self._event or "message", "\n".join(self._data), self._id))
            self._event, self._data = "", []
        return events

    def _read_field(self, line: str) -> None:
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if field == "data":
            self._data.append(value)
        elif field == "event":
            self._event = value
        elif field == "id" and "\0" not in value:
            self._id = value
