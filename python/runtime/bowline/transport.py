"""Sends a call over Bowline: verifies the pin, sends the request, follows any task and verifies the receipt."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from ..errors import (
    ApiError,
    HttpError,
    InvalidInputError,
    InvalidOutputError,
    InvalidValueError,
    translate_value_errors,
)
from ..flow import Flow, cancel_if_abandoned, resolve
from ..operation import Call, ItemSource, Reply
from ..rest.urls import get_origin
from ..sse import Event
from ..values import UNSET, dump_json, get_at_path, parse_json
from .canonical import compute_digest, to_canonical_json
from .credentials import Credentials, SignIn
from .errors import UnsupportedError
from .http_client import NETWORK_TIMEOUT, HttpClient
from .messages import Envelope, validate_message
from .options import BowlineOptions, Identity
from .pins import PinVerifier, Target
from .receipts import verify_receipt
from .task_follower import TaskFollower
from .urls import parse_secure_url, resolve_link

DRY_RUN_MODE = "dry_run"
_IDEMPOTENCY_KEY = re.compile(r"[!#-~]{1,255}")
# The last two can mean that the server's base or issuer has changed.
_STALE_MANIFEST_CODES = ("descriptor-outdated", "unauthenticated", "not-found")


@dataclass(frozen=True)
class AcceptedCall:
    """A call that the server has completed or turned into a task. Its result is not yet verified."""

    target: Target
    outcome: Reply | TaskFollower
    input_digest: str | None = None
    idempotency_key: str | None = None


class _BufferedStream(ItemSource):
    """The items of a `Stream<T>`, which Bowline delivers as one array, as the events that REST would deliver."""

    def __init__(self, items: Any) -> None:
        if not isinstance(items, list):
            raise InvalidValueError("The result is not an array.")
        self._items = (Event("message", item, None) for item in items)

    def read(self) -> Flow[Any]:
        yield from ()
        return next(self._items, UNSET)


class BowlineTransport:
    """`pins` is the generated table of the server's URL, identity and groups."""

    def __init__(self, pins: Mapping[str, Any], credentials: Credentials, options: BowlineOptions) -> None:
        if unknown := options.keys() - BowlineOptions.__optional_keys__:
            raise TypeError(f"The client got unknown options: {', '.join(sorted(unknown))}")
        if unknown := options.get("identity", {}).keys() - Identity.__optional_keys__:
            raise TypeError(f"`identity` has unknown keys: {', '.join(sorted(unknown))}")
        if not (isinstance(credentials, SignIn) or callable(credentials)):
            raise TypeError("`credentials` must be a `MachineSignIn`, a `UserSignIn` or a function.")
        base_url = options.get("base_url") or pins.get("url")
        if base_url is None:
            raise TypeError("The client needs a `base_url`, because the API declares no `base`.")
        try:
            url = parse_secure_url(base_url)
        except InvalidValueError as cause:
            raise ValueError(f"`base_url` is invalid. {cause}") from None
        # The generated identity applies only to the origin that the SDK was generated from.
        is_same_origin = "url" in pins and get_origin(httpx.URL(pins["url"])) == get_origin(url)
        identity: Identity = pins["identity"].copy() if is_same_origin else {}
        identity.update(options.get("identity", {}))
        self._http = HttpClient(credentials, options)
        self._pins = PinVerifier(url, identity, pins["groups"], self._http, options)

    def send(self, call: Call) -> Flow[Reply]:
        accepted = yield from self.start(call)
        task = accepted.outcome

        def cancel_task() -> Flow[None]:
            if isinstance(task, TaskFollower) and not task.latest.is_terminal:
                yield from task.cancel()

        return (yield from cancel_if_abandoned(self.finish(call, accepted), cancel_task))

    def start(self, call: Call) -> Flow[AcceptedCall]:
        """Sends the request, and does not wait for a task."""
        key = call.options.get("idempotency_key", secrets.token_hex(16))
        with translate_value_errors(InvalidInputError, call.operation.id):
            if not _IDEMPOTENCY_KEY.fullmatch(key):
                raise InvalidValueError("`idempotency_key` must be 1 to 255 visible ASCII characters, without quotes.")
            body = dump_json(call.input, data_urls=bool(call.operation.info.get("upload"))).encode()
            input_digest = compute_digest(to_canonical_json(parse_json(body)))
        target = yield from self._pins.resolve_target(call)
        with _expose_idempotency_key(key if _has_effect(call, target) else None):
            try:
                return (yield from self._post(call, target, body, input_digest, key))
            except HttpError as error:
                if error.code not in _STALE_MANIFEST_CODES:
                    raise
                self._pins.invalidate(target.digest if error.code == "descriptor-outdated" else None)
                previous, target = target, (yield from self._pins.resolve_target(call))
                if target == previous:
                    raise
            return (yield from self._post(call, target, body, input_digest, key))

    def resume(self, call: Call, link: str) -> Flow[AcceptedCall]:
        """Fetches the task at `link`, which an earlier call created."""
        target = yield from self._pins.resolve_target(call)
        task = self._create_follower(call, target, link, InvalidInputError)
        yield from task.load()
        return AcceptedCall(target, task)

    def finish(self, call: Call, accepted: AcceptedCall) -> Flow[Reply]:
        """Waits for any task, and returns the result once its receipt is verified."""
        with _expose_idempotency_key(accepted.idempotency_key):
            reply = accepted.outcome if isinstance(accepted.outcome, Reply) else (yield from accepted.outcome.wait())
            with translate_value_errors(InvalidOutputError, call.operation.id, reply.response, reply.value):
                envelope = _parse_envelope(reply.value, "wouldDo" if call.mode == DRY_RUN_MODE else "result")
                result = _BufferedStream(envelope.result) if "stream" in call.operation.info else envelope.result
            if call.mode != DRY_RUN_MODE:
                yield from verify_receipt(envelope, accepted.input_digest, accepted.target, self._pins, call.deadline)
        if (on_envelope := dict[str, Any](call.options).get("on_envelope")) is not None:
            yield from resolve(partial(on_envelope, envelope))
        return Reply(result, reply.response)

    def _post(self, call: Call, target: Target, body: bytes, input_digest: str, key: str) -> Flow[AcceptedCall]:
        operation, manifest = call.operation.id, target.server.manifest
        url = f"{target.server.identity['base']}/call/{quote(operation, safe='')}"
        if call.mode == DRY_RUN_MODE:
            # A server without dry runs might ignore the query and run the effect.
            if not (target.descriptor.dry_run and manifest.has_feature("dryRuns")):
                raise UnsupportedError(operation, "The server has no dry run for it.", "dry-run-unsupported")
            url += "?dryRun=true"
        limits = manifest.get_limits()
        if limits.max_body_bytes is not None and len(body) > limits.max_body_bytes:
            hint = f"The input has {len(body)} bytes, and the server takes at most {limits.max_body_bytes}."
            error = InvalidInputError(operation, hint)
            error.code = "too-large"
            raise error
        headers = {"content-type": "application/json", "bowline-descriptor": target.digest}
        if _has_effect(call, target):
            headers["idempotency-key"] = key
        handler_timeout = NETWORK_TIMEOUT if limits.timeout_ms is None else limits.timeout_ms / 1000
        request = target.create_request(url, call, headers)
        request = replace(request, method="POST", content=body, attempt_timeout=handler_timeout + NETWORK_TIMEOUT)
        response, content = yield from self._http.send(request)
        with translate_value_errors(InvalidOutputError, operation, response):
            data = parse_json(content)
        outcome: Reply | TaskFollower = Reply(data, response)
        if response.status_code == 202:
            link = response.headers.get("location") or str(get_at_path(data, ["task"]))
            outcome = self._create_follower(call, target, link, InvalidOutputError)
            outcome.accept_status(response, content)
        return AcceptedCall(target, outcome, input_digest, headers.get("idempotency-key"))

    def _create_follower(self, call: Call, target: Target, link: str, error_class: type[ApiError]) -> TaskFollower:
        url = resolve_link(link, target.server.identity["base"], "tasks/")
        if url is None:
            raise error_class(call.operation.id, f"{link} is not the URL of a task of this server.")
        return TaskFollower(self._http, target, call, url)


def _has_effect(call: Call, target: Target) -> bool:
    return call.mode != DRY_RUN_MODE and target.descriptor.effect != "read"


def _parse_envelope(data: Any, result_name: str) -> Envelope:
    if not isinstance(data, dict) or result_name not in data:
        raise InvalidValueError(f"The response has no `{result_name}`.")
    properties = {name: data[name] for name in ("provenance", "receipt") if name in data}
    return validate_message(Envelope, {**properties, "result": data[result_name]})


@contextmanager
def _expose_idempotency_key(key: str | None) -> Iterator[None]:
    """Sets `key` on an error of the block, so that the caller can retry without repeating the effect."""
    try:
        yield
    except ApiError as error:
        error.idempotency_key = key
        raise
