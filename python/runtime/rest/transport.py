"""Sends a call over REST, with its retries."""

from __future__ import annotations

import math
import random
import re
import time
import uuid
from collections.abc import Mapping
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from ..errors import (
    TRANSIENT_STATUSES,
    InvalidInputError,
    InvalidOutputError,
    NetworkError,
    RedirectError,
    create_value_error,
    translate_value_errors,
)
from ..flow import Deadline, Flow, cancel_if_abandoned, close_response, read_body, resolve, sleep
from ..operation import Call, Reply
from ..values import get_at_path, parse_json, replace_at_path
from .exchange import Attempt, add_credentials, send_with_redirects
from .headers import add_cookie, set_headers
from .options import RestOptions
from .request import PreparedRequest, prepare_request
from .response import read_error, read_result
from .styles import percent_encode
from .urls import build_request_url, get_origin, parse_http_url, resolve_base_url

_IDEMPOTENT_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY", "PUT", "DELETE")
_PENDING_TASK_STATES = ("queued", "running", "awaiting_approval")
_RESPOND_ASYNC = "respond-async"
_LONG_POLL_SECONDS = 20
_CANCEL_TIMEOUT = 10
_MIN_POLL_INTERVAL = 0.25
_INITIAL_RETRY_DELAY = 0.25
_MAX_BACKOFF_EXPONENT = 5


class RestTransport:
    """Calls the operations of `api`, the generated table of its servers and security schemes."""

    def __init__(self, api: Mapping[str, Any], auth: Mapping[str, Any] | None, options: RestOptions) -> None:
        schemes = api.get("schemes", {})
        if auth is not None and not (isinstance(auth, Mapping) and auth.keys() <= schemes.keys()):
            names = ", ".join(schemes) or "none, so use `headers`"
            raise TypeError(f"`auth` takes credentials by the name of their scheme. This API has: {names}.")
        if unknown := options.keys() - RestOptions.__optional_keys__:
            raise TypeError(f"The client got unknown options: {', '.join(sorted(unknown))}")
        self._api = api
        self._auth = auth or {}
        self._options = options

    def send(self, call: Call) -> Flow[Reply]:
        info = call.operation.info
        if "rest" not in info:
            raise InvalidInputError(call.operation.id, "The operation has no REST route.")
        with translate_value_errors(InvalidInputError, call.operation.id):
            base = resolve_base_url(self._api, self._options, info["rest"].get("baseUrl"))
            request = prepare_request(_set_stream_flag(call), info)
        if self._api.get("isBinding"):
            response = yield from self._send_to_binding(call, base, request)
        else:
            key = call.options.get("idempotency_key")
            key_header = info.get("idempotencyHeader")
            if key or key_header:
                request.headers = {key_header or "idempotency-key": key or str(uuid.uuid4()), **request.headers}
            may_retry = info["effect"] == "read" or info.get("idempotent") or key_header is not None
            response = yield from self._send_with_retries(call, base, request, may_retry)
        return Reply((yield from read_result(call, response)), response)

    def _send_to_binding(self, call: Call, base: httpx.URL, request: PreparedRequest) -> Flow[httpx.Response]:
        """Sends a request to the REST binding of a bsig server, and waits for its task if it becomes one."""
        info = call.operation.info
        may_be_task = "async" in info or "stepUp" in info
        is_safe = info["effect"] == "read" or info.get("idempotent", False)
        is_repeatable = is_safe or request.method in _IDEMPOTENT_METHODS
        headers = {}
        # Without a key, a retry would create a second task or have a second effect.
        key = call.options.get("idempotency_key")
        if key or may_be_task or (is_repeatable and not is_safe):
            headers["idempotency-key"] = key or str(uuid.uuid4())
        # The fragment is not sent, so the route alone may not identify the operation.
        if "#" in info["rest"]["route"]:
            headers["bowline-capability"] = percent_encode(call.operation.id)
        if may_be_task:
            headers["prefer"] = _RESPOND_ASYNC
        request.headers = {**headers, **request.headers}
        # The binding ignores the idempotency key of a public call.
        may_retry = is_safe or (is_repeatable and info["rest"].get("security") != [])
        response = yield from self._send_with_retries(call, base, request, may_retry)
        if may_be_task and response.status_code == 202 and response.headers.get("preference-applied") == _RESPOND_ASYNC:
            return (yield from self._wait_for_task(replace(call, page_url=None), base, response))
        return response

    def _wait_for_task(self, call: Call, base: httpx.URL, response: httpx.Response) -> Flow[httpx.Response]:
        """Waits for the task that `response` announces. Returns the response of the call without a task."""
        origin = httpx.URL(get_origin(base))
        url = parse_http_url(response.headers.get("location", ""), base)
        if url is None or get_origin(url) != get_origin(base):
            yield from close_response(response)
            raise RedirectError(call.operation.id, f"The URL of the task is not on {origin}.")
        path = url.raw_path.decode().partition("?")[0]

        def cancel_task() -> Flow[None]:
            cancellation = replace(call, deadline=Deadline(call.operation.id, _CANCEL_TIMEOUT))
            request = PreparedRequest("DELETE", path)
            yield from close_response((yield from self._send_with_retries(cancellation, origin, request, True)))

        return (yield from cancel_if_abandoned(self._poll_task(call, origin, path, response), cancel_task))

    def _poll_task(self, call: Call, origin: httpx.URL, path: str, response: httpx.Response) -> Flow[httpx.Response]:
        content = yield from read_body(response, call.deadline)
        delay = 0.0
        while True:
            with translate_value_errors(InvalidOutputError, call.operation.id, response):
                is_pending = get_at_path(parse_json(content), ["state"]) in _PENDING_TASK_STATES
            yield from sleep(delay if is_pending else 0)
            delay = _MIN_POLL_INTERVAL
            prefer = {"prefer": f"wait={_LONG_POLL_SECONDS if is_pending else 0}"}
            request = PreparedRequest("GET", path if is_pending else f"{path}/result", headers=prefer)
            response = yield from self._send_with_retries(call, origin, request, True)
            if not is_pending:
                return response
            content = yield from read_body(response, call.deadline)

    def _send_with_retries(
        self, call: Call, base: httpx.URL, request: PreparedRequest, may_retry: bool
    ) -> Flow[httpx.Response]:
        """Sends `request` until it succeeds or may not be retried. Raises unless it succeeds."""
        options = self._options
        retries = call.options.get("retries", options.get("retries", 2)) if may_retry else 0
        retry_count = 0

        def allows_retry(delay: float) -> bool:
            is_in_time = delay <= options.get("max_retry_delay", 60) and delay < call.deadline.get_remaining()
            return retry_count < retries and is_in_time

        while True:
            with translate_value_errors(InvalidInputError, call.operation.id):
                attempt = yield from self._create_attempt(call, base, request)
            try:
                allows_other_origins = options.get("redirects") != "same-origin"
                response = yield from send_with_redirects(attempt, call.deadline, allows_other_origins)
            except NetworkError:
                if not allows_retry(delay := get_retry_delay(retry_count, None)):
                    raise
            else:
                if response.is_success:
                    return response
                delay = get_retry_delay(retry_count, response.headers.get("retry-after"))
                if response.status_code not in TRANSIENT_STATUSES or not allows_retry(delay):
                    raise (yield from read_error(call, response))
                yield from close_response(response)
            yield from sleep(delay)
            retry_count += 1

    def _create_attempt(self, call: Call, base: httpx.URL, request: PreparedRequest) -> Flow[Attempt]:
        """Credentials are resolved for each attempt, since a token may have expired."""
        rest, body = call.operation.info["rest"], request.body
        url = build_request_url(base, request.path, request.query)
        if call.page_url is not None:
            page_url = parse_http_url(call.page_url, url)
            if page_url is None or get_origin(page_url) != get_origin(base):
                raise RedirectError(call.operation.id, f"The URL of the next page is not on {get_origin(base)}.")
            url = page_url
        headers = {"accept": rest.get("accept", "application/json")}
        set_headers(headers, (yield from resolve(self._options.get("headers"))))
        if body is not None:
            set_headers(headers, {"content-type": body.type})
        set_headers(headers, request.headers)
        if call.mode == "stream":
            headers["accept"] = rest["stream"]["accept"]
        for name, value in request.cookies:
            add_cookie(headers, name, value)
        attempt = Attempt(request.method, url, headers, None if body is None else body.content)
        requirements = rest.get("security", self._api.get("security", []))
        yield from add_credentials(attempt, requirements, self._api.get("schemes", {}), self._auth)
        set_headers(headers, call.options.get("headers"))
        set_headers(headers, None if body is None else body.headers)
        return attempt


def _set_stream_flag(call: Call) -> Any:
    """Returns the input, with the property that asks for a stream set to agree with how the response is read."""
    stream = call.operation.info["rest"].get("stream", {})
    if "flag" not in stream:
        return call.input
    if call.mode != "stream" and get_at_path(call.input, stream["flag"]) is True:
        raise create_value_error(stream["flag"], "must not be True: call the `_stream` method")
    if call.mode != "stream" and not stream.get("isDefault"):
        return call.input
    return replace_at_path(call.input, stream["flag"], call.mode == "stream")


def get_retry_delay(retry_count: int, retry_after: str | None) -> float:
    """Returns the seconds of a `Retry-After` header, or else exponential backoff with jitter."""
    if retry_after and re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after or "")
    if date is not None and date[0] <= 9999:
        return max(mktime_tz(date) - time.time(), 0)
    return math.ldexp(_INITIAL_RETRY_DELAY, min(retry_count, _MAX_BACKOFF_EXPONENT)) * (1 - random.random() / 4)
