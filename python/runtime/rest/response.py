"""Decodes results and errors."""

from __future__ import annotations

import re
from typing import Any

import httpx

from ..errors import HttpError, InvalidOutputError, InvalidValueError, create_http_error, translate_value_errors
from ..flow import Flow, read_body
from ..operation import Call, find_status_key
from ..values import parse_json
from . import media_types
from .streams import STREAM_FORMATS, ByteSource, open_stream


def read_result(call: Call, response: httpx.Response) -> Flow[Any]:
    """Returns the body of a successful response as a wire value, or as an `ItemSource`."""
    if call.mode == "download":
        return ByteSource(call, response)
    info = call.operation.info
    formats = (info["rest"]["stream"] if call.mode == "stream" else info["rest"]).get("reads", "json")
    if not isinstance(formats, str):
        # An undeclared status has the first declared format.
        formats = formats[find_status_key(response.status_code, formats) or next(iter(formats))]
    if formats in STREAM_FORMATS:
        return (yield from open_stream(call, response, formats))
    content = yield from read_body(response, call.deadline)
    if formats == "nothing" or (info.get("nullable") and response.status_code in (204, 205)):
        return None
    body = _decode_text(response, content, formats)
    with translate_value_errors(InvalidOutputError, call.operation.id, response, body):
        result = _parse_body(response, body, formats)
        if result is None and not info.get("nullable") and formats != "any":
            raise InvalidValueError("The body is empty or null.")
    return result


def read_error(call: Call, response: httpx.Response) -> Flow[HttpError]:
    """Returns the exception for an unsuccessful response. It is declared only if the body has the declared format."""
    operation, status = call.operation, response.status_code
    key = find_status_key(status, operation.errors)
    declared_format = operation.info["rest"].get("errorReads", {}).get(key, "json") if key else "any"
    content = yield from read_body(response, call.deadline)
    body = _decode_text(response, content, "binary" if declared_format == "binary" else "text")
    for body_format in (declared_format, "any"):
        try:
            data = _parse_body(response, body, body_format)
        except InvalidValueError:
            continue
        is_declared = key is not None and body_format == declared_format
        return create_http_error(operation.id, status, response.headers, data, is_declared=is_declared)
    return create_http_error(operation.id, status, response.headers, body)


def _decode_text(response: httpx.Response, content: bytes, body_format: str) -> str | bytes:
    """Returns text in its `charset`, or bytes if the body is binary or decoding would corrupt it."""
    media_type = response.headers.get("content-type", "text/plain")
    is_json = media_types.JSON.search(media_type)
    is_text = is_json or media_types.TEXT.search(media_type)
    if body_format == "binary" or (not is_text and body_format in ("any", "textOrBinary")):
        return content
    # JSON is always UTF-8, regardless of the `charset` parameter.
    charset = None if is_json or body_format == "json" else re.search(r'(?i);\s*charset="?([^\s";]+)', media_type)
    try:
        text = content.decode(charset[1] if charset else "utf-8", "replace")
    except (LookupError, ValueError):
        text = content.decode(errors="replace")
    return content if not is_text and "\ufffd" in text else text.removeprefix("\ufeff")


def _parse_body(response: httpx.Response, body: str | bytes, body_format: str) -> Any:
    if isinstance(body, bytes):
        if body_format in ("text", "json"):
            raise InvalidValueError("The body is not text.")
        return body
    if body_format.startswith("text"):
        return body
    if not body.strip():
        return None
    is_json = body_format == "json" or media_types.JSON.search(response.headers.get("content-type", ""))
    return parse_json(body) if is_json else body
