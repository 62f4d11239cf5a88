"""What a generated method passes to a transport, and what it gets back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypedDict

import httpx
import pydantic

from .errors import InvalidValueError
from .flow import Deadline, Flow
from .reflection import evaluate_annotation
from .validation import validate_complete, validate_partial

_MAX_REPORTED_ISSUES = 3


class RequestOptions(TypedDict, total=False):
    """The options of one call."""

    timeout: float | None
    """In seconds, for the whole call with its retries. For a stream, until it opens."""
    retries: int
    headers: Mapping[str, str | None]
    """These override all others. None removes a header."""
    idempotency_key: str
    extra_properties: Mapping[str, Any]
    """Undeclared properties, by their wire names: of the body, or else of the query."""
    on_response: Callable[[httpx.Response], object]
    """Is called with the successful response, for its status and headers."""


@dataclass(frozen=True)
class Operation:
    """The generated description of an operation. Its types are annotations, so that models load on first use."""

    id: str
    info: Mapping[str, Any]
    arguments: dict[str, Any] = field(default_factory=dict)
    """By wire name, the types that affect how an argument is sent. The properties of a body are in a nested dict."""
    result: str = "None"
    event: str = "Any"
    errors: Mapping[str, str] = field(default_factory=dict)
    """By a status such as `404`, `4XX` or `default`."""


@dataclass(frozen=True)
class Call:
    operation: Operation
    input: dict[str, Any]
    """Wire values, by their names in the API."""
    options: RequestOptions
    deadline: Deadline
    mode: str = "result"
    """`result`, or the variant of the method: `stream` or `download`."""
    page_url: str | None = None
    """Replaces the path and the query, to fetch the next page."""


class ItemSource(ABC):
    """Produces the items of a stream or the pages of a list."""

    @abstractmethod
    def read(self) -> Flow[Any]:
        """Returns the next item, or `UNSET` after the last."""

    def close(self) -> Flow[None]:
        yield from ()


@dataclass(frozen=True)
class Reply:
    value: Any
    """Parsed JSON, text or bytes, or an `ItemSource` of those."""
    response: httpx.Response | None = None


class Transport(Protocol):
    def send(self, call: Call) -> Flow[Reply]:
        """Makes the call, with its retries. Raises an `ApiError` unless it succeeds."""


def find_status_key(status: int, keys: Mapping[str, Any]) -> str | None:
    """Returns the most specific of `keys` that covers `status`: `404`, then `4XX`, then `default`."""
    return next((key for key in (str(status), f"{status // 100}XX", "default") if key in keys), None)


def validate_value(annotation: str, value: Any, *, is_complete: bool = False) -> Any:
    """Converts a received wire value to the type `annotation`. Raises `InvalidValueError` if it does not match.

    Unless `is_complete` is true, an object may lack required properties.
    """
    if annotation == "None":
        return None
    evaluated = evaluate_annotation(annotation)
    try:
        return validate_complete(evaluated, value)
    except pydantic.ValidationError as cause:
        if not is_complete:
            with suppress(pydantic.ValidationError):
                return validate_partial(evaluated, value)
        issues = [
            f"{'.'.join(map(str, ['result', *issue['loc']]))}: {issue['msg']}"
            for issue in sorted(cause.errors(), key=lambda issue: issue["type"] == "missing")[:_MAX_REPORTED_ISSUES]
        ]
        raise InvalidValueError("; ".join(issues)) from cause
