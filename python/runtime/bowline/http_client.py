"""Requests to a Bowline server, with retries and a new DPoP proof for each attempt."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import httpx

from ..errors import (
    ApiError,
    HttpError,
    InvalidInputError,
    InvalidOutputError,
    InvalidValueError,
    RedirectError,
    create_http_error,
    translate_value_errors,
)
from ..flow import Deadline, Flow, close_response, read_body, resolve, send, sleep
from ..rest.headers import set_headers
from ..rest.transport import get_retry_delay
from ..values import parse_json
from .credentials import BoundToken, Credentials, SignIn, TokenRequirements
from .options import BowlineOptions

MAX_PUBLIC_BYTES = 2**22
NETWORK_TIMEOUT = 10.0
_MAX_RESPONSE_BYTES = 2**27
_MAX_RETRY_DELAY = 60


@dataclass(frozen=True)
class Request:
    """A request that is safe to repeat: it has no effect, or an idempotency key."""

    url: str
    deadline: Deadline
    auth: TokenRequirements | None = None
    """None for a public document, which gets no credentials and none of the caller's headers."""
    method: str = "GET"
    headers: Mapping[str, str | None] = field(default_factory=dict)
    content: bytes | None = None
    attempt_timeout: float = 2 * NETWORK_TIMEOUT
    retries: int | None = None
    is_streamed: bool = False
    """Whether the body of a successful response is left unread."""


def limit_deadline(deadline: Deadline, timeout: float) -> Deadline:
    """Returns `deadline`, or a new one in `timeout` seconds if that is earlier."""
    return deadline if deadline.get_remaining() <= timeout else Deadline(deadline.operation, timeout)


class HttpClient:
    """Sends the requests of one client."""

    def __init__(self, credentials: Credentials, options: BowlineOptions) -> None:
        self._credentials = credentials
        self._options = options
        self._nonce: str | None = None

    def send(self, request: Request) -> Flow[tuple[httpx.Response, bytes]]:
        """Returns a 2xx response and its body. Raises an `ApiError` for any other."""
        retries = self._options.get("retries", 2) if request.retries is None else request.retries
        retry_count = 0
        auth = request.auth
        was_challenged = False
        while True:
            token = None if auth is None else (yield from self._get_token(auth, request.deadline))
            try:
                return (yield from self._send_once(request, token))
            except ApiError as error:
                headers = error.headers if isinstance(error, HttpError) else httpx.Headers()
                if "use_dpop_nonce" in headers.get("www-authenticate", "") and not was_challenged:
                    was_challenged = True
                    continue
                if error.code == "unauthenticated" and auth and token and auth.rejected_token is None:
                    auth = replace(auth, rejected_token=token.token)
                    continue
                # With an idempotency key, a retry would only replay a declared error.
                is_stored = error.code == "declared-error" and "idempotency-key" in request.headers
                is_retryable = error.retryable and not is_stored and error.code != "descriptor-outdated"
                delay = get_retry_delay(retry_count, headers.get("retry-after"))
                is_in_time = delay <= min(_MAX_RETRY_DELAY, request.deadline.get_remaining())
                if not (is_retryable and is_in_time and retry_count < retries):
                    raise
            yield from sleep(delay)
            retry_count += 1
            was_challenged = False

    def _get_token(self, auth: TokenRequirements, deadline: Deadline) -> Flow[BoundToken]:
        if isinstance(self._credentials, SignIn):
            return (yield from self._credentials.get_token(auth, deadline))
        token: BoundToken = yield from resolve(partial(self._credentials, auth))
        return token

    def _send_once(self, request: Request, token: BoundToken | None) -> Flow[tuple[httpx.Response, bytes]]:
        operation = request.deadline.operation
        headers: dict[str, str] = {}
        max_bytes = MAX_PUBLIC_BYTES
        if token is not None:
            max_bytes = self._options.get("max_response_bytes", _MAX_RESPONSE_BYTES)
            headers["traceparent"] = f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01"
            with translate_value_errors(InvalidInputError, operation):
                set_headers(headers, (yield from resolve(self._options.get("headers"))))
                set_headers(headers, request.headers)
                proof = token.key.create_dpop_proof(request.method, request.url, self._nonce, token.token)
                set_headers(headers, {"authorization": f"DPoP {token.token}", "dpop": proof})
        encoded_headers = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
        http_request = httpx.Request(request.method, request.url, headers=encoded_headers, content=request.content)
        deadline = limit_deadline(request.deadline, request.attempt_timeout)
        response = yield from send(http_request, deadline, is_trusted=token is not None)
        if token is not None:
            self._nonce = response.headers.get("dpop-nonce", self._nonce)
        if response.has_redirect_location:
            yield from close_response(response)
            raise RedirectError(operation, f"{request.url} redirects, and a Bowline client follows no redirect.")
        if response.is_success and request.is_streamed:
            return response, b""
        with translate_value_errors(InvalidOutputError, operation, response):
            content = yield from read_body(response, deadline, max_bytes)
        if response.is_success:
            return response, content
        try:
            data = parse_json(content)
        except InvalidValueError:
            data = content.decode(errors="replace")
        raise create_http_error(operation, response.status_code, response.headers, data)
