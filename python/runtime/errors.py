"""The exceptions of a call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import httpx

PROBLEM_BASE = "https://bowline.dev/problems/"
TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
_MAX_HINT_LENGTH = 300

JsonPath = Sequence[str | int]


class ApiError(Exception):
    """The base class of every failure of a call."""

    code = "error"
    """The kind of failure, such as `declared-error` or `timeout`."""
    retryable = False
    """Whether the same call may succeed later."""
    status: int | None = None
    """The status of the response, if there was one."""
    data: Any = None
    """The body of the response: a model if the operation declares the error, and otherwise JSON, text or bytes."""
    idempotency_key: str | None = None
    """The key of a Bowline call that has an effect. A retry with it does not repeat the effect."""

    def __init__(self, operation: str, hint: str) -> None:
        super().__init__(operation, hint)
        self.operation = operation
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.operation}: {self.hint}"


class InvalidInputError(ApiError):
    """An argument cannot be sent. No request was made."""

    code = "invalid-input"


class InvalidOutputError(ApiError):
    """The call succeeded, but its result does not have the declared type. `data` is what was received."""

    code = "invalid-output"


class NetworkError(ApiError):
    """The connection failed or broke."""

    code = "network-error"
    retryable = True


class RequestTimeoutError(ApiError):
    """The call, with its retries, took longer than `timeout`."""

    code = "timeout"
    retryable = True


class RedirectError(ApiError):
    """A redirect or the link to the next page leads to a URL that the client does not follow."""

    code = "bad-redirect"


class HttpError(ApiError):
    """The server responded with a status outside 2xx."""

    code = "http-error"
    status: int
    headers: httpx.Headers


class BadRequestError(HttpError):
    """Status 400."""


class AuthenticationError(HttpError):
    """Status 401."""


class PermissionDeniedError(HttpError):
    """Status 403."""


class NotFoundError(HttpError):
    """Status 404."""


class ConflictError(HttpError):
    """Status 409."""


class UnprocessableEntityError(HttpError):
    """Status 422."""


class RateLimitError(HttpError):
    """Status 429."""


class ServerError(HttpError):
    """A status of 500 or more."""


_CLASS_BY_STATUS: dict[int, type[HttpError]] = {
    400: BadRequestError,
    401: AuthenticationError,
    403: PermissionDeniedError,
    404: NotFoundError,
    409: ConflictError,
    422: UnprocessableEntityError,
    429: RateLimitError,
}


def create_http_error(
    operation: str, status: int, headers: httpx.Headers, data: Any, *, is_declared: bool = False
) -> HttpError:
    """Creates the exception for `status`. If `data` is a Bowline problem, its type gives the `code`."""
    details = data if isinstance(data, dict) else {}
    problem_type, extensions = details.get("type"), details.get("bowline")
    is_problem = isinstance(extensions, dict) and str(problem_type).startswith(PROBLEM_BASE)
    problem = details["bowline"] if is_problem else {}
    nested = details.get("error")
    candidates = [
        problem.get("hint"),
        details.get("message"),
        details.get("detail"),
        nested.get("message") if isinstance(nested, dict) else nested,
        details.get("title"),
    ]
    message = next((f": {text[:_MAX_HINT_LENGTH]}" for text in candidates if isinstance(text, str)), "")
    error_class = _CLASS_BY_STATUS.get(status, ServerError if status >= 500 else HttpError)
    error = error_class(operation, f"{status} {httpx.codes.get_reason_phrase(status)}".strip() + message)
    error.status, error.headers, error.data = status, headers, data
    error.retryable = bool(problem.get("retryable", status in TRANSIENT_STATUSES))
    if is_problem:
        error.code = str(problem_type).removeprefix(PROBLEM_BASE)
        if error.code == "declared-error":
            error.data = details.get("data")
    elif is_declared:
        error.code = "declared-error"
    return error


class InvalidValueError(ValueError):
    """A value cannot be sent or returned. `translate_value_errors` turns it into an `ApiError`."""


def create_value_error(path: JsonPath, predicate: str) -> InvalidValueError:
    """Creates an error for the value at `path`. `predicate` completes the message, as in "is required"."""
    return InvalidValueError(f"{'.'.join(map(str, path)) or 'The value'} {predicate}.")


@contextmanager
def translate_value_errors(
    error_class: type[ApiError], operation: str, response: httpx.Response | None = None, data: Any = None
) -> Iterator[None]:
    """Raises an `InvalidValueError` of the block as `error_class`, with the status of `response` and with `data`."""
    try:
        yield
    except InvalidValueError as cause:
        error = error_class(operation, str(cause))
        error.status, error.data = None if response is None else response.status_code, data
        raise error from cause.__cause__
