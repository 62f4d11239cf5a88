"""Encodes request bodies."""

from __future__ import annotations

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import JsonPath, create_value_error
from ..values import File, FileText, dump_json, encode_file, encode_utf8, to_text
from . import media_types
from .headers import validate_header
from .styles import Encoding, format_query, leave_unescaped, percent_encode, replace_empty_values, serialize_to_pairs

_FILE_DEPTH = 3


@dataclass(frozen=True)
class Body:
    content: bytes
    type: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """Headers that the caller cannot override."""


@dataclass(frozen=True)
class _Field:
    name: str
    value: Any
    encoding: Encoding
    path: JsonPath


def encode_body(value: Any, info: Mapping[str, Any], path: JsonPath) -> Body:
    """Encodes `value` as the body of the operation `info`."""
    body = info["rest"]["body"]
    body_format, media_type = body.get("as", "json"), body.get("type", "application/json")
    if "withFiles" in body and body_format != "multipart" and _has_file(value, _FILE_DEPTH):
        body_format, media_type = "multipart", body["withFiles"]
    if body_format == "json":
        return Body(dump_json(value, data_urls="upload" in info).encode(), media_type)
    if body_format == "raw" or (body_format == "form" and isinstance(value, str)):
        return _encode_raw(value, media_type, path, "upload" in info)
    if not isinstance(value, dict):
        raise create_value_error(path, f"must be an object, to be sent as {media_type}")
    fields = [_create_field(name, child, body.get("encoding", {}), path) for name, child in value.items()]
    if body_format == "multipart":
        # An empty list is an empty text part, which a server would reject in place of a file.
        omitted = [name for name in info.get("fileLists", ()) if value.get(name) == []]
        return _encode_multipart([each for each in fields if each.name not in omitted], media_type)
    pairs = []
    for each in fields:
        encoding = each.encoding if "style" in each.encoding else {"contentType": "text/plain", **each.encoding}
        for item in [each.value] if "style" in each.encoding else _get_items(each):
            text = encode_file(item, "upload" in info) if isinstance(item, File) else item
            pairs += serialize_to_pairs(each.name, text, encoding, percent_encode, each.path)
    return Body(format_query(pairs).encode(), media_type)


def _has_file(value: Any, depth: int) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, File) or (depth > 0 and any(_has_file(child, depth - 1) for child in children))


def _is_json(encoding: Encoding) -> bool:
    return media_types.JSON.search(encoding.get("contentType", "")) is not None


def _create_field(name: str, value: Any, encodings: Mapping[str, Encoding], parent: JsonPath) -> _Field:
    """A form has no `null` and no empty list. Each is an empty string, which servers read as "clear the field"."""
    encoding, path = encodings.get(name, {}), (*parent, name)
    if not _is_json(encoding) and ("style" in encoding or not isinstance(value, dict)):
        value = replace_empty_values(value, {"style": encoding.get("style", "form")}, path, lambda _value, _path: "")
    return _Field(name, value, encoding, path)


def _get_items(form_field: _Field) -> list[Any]:
    """Splits a list into one value per item, unless it is sent as one JSON value."""
    value = form_field.value
    if not isinstance(value, list):
        return [value]
    is_single_value = _is_json(form_field.encoding) and not any(isinstance(item, (File, dict)) for item in value)
    return [value] if is_single_value else value


def _encode_raw(value: Any, declared: str, path: JsonPath, sends_file_name: bool) -> Body:
    types = re.split(r",\s*", declared)
    if isinstance(value, File):
        is_declared = any(value.content_type.startswith(each.partition("*")[0]) for each in types)
        headers = {"content-disposition": _format_disposition(value.name)} if sends_file_name and value.name else {}
        return Body(value.content, _select_file_type(value, declared if is_declared else types[0]), headers)
    is_structured = isinstance(value, (list, dict))
    if "*" in types[0]:
        return Body(encode_utf8(to_text(value, path)), "application/json" if is_structured else "text/plain")
    if isinstance(value, list) and media_types.JSON_ITEMS.search(declared):
        prefix = media_types.RECORD_SEPARATOR if media_types.JSON_SEQUENCE.search(declared) else ""
        return Body("".join(f"{prefix}{dump_json(item)}\n" for item in value).encode(), declared)
    if is_structured:
        raise create_value_error(path, f"must be a string or bytes, to be sent as {declared}")
    return Body(encode_utf8(to_text(value, path)), types[0])


def _select_file_type(file: File, declared: str) -> str:
    """Returns `declared` if it is a single exact type, and otherwise prefers the type of `file`."""
    first_type = declared.partition(",")[0]
    if first_type == declared and "*" not in first_type:
        return declared
    return file.content_type or ("application/octet-stream" if "*" in first_type else first_type.strip())


def _format_disposition(file_name: str) -> str:
    """Formats `Content-Disposition` (RFC 6266), with an ASCII name for servers that read no other."""
    ascii_name = re.sub(r'[^ -~]|["\\%]', "_", file_name)
    extended = "" if ascii_name == file_name else f"; filename*=UTF-8''{percent_encode(file_name)}"
    return f'attachment; filename="{ascii_name}"{extended}'


def _encode_multipart(fields: list[_Field], media_type: str) -> Body:
    boundary = f"bsig-{secrets.token_hex(16)}"
    text_parts: list[bytes] = []
    # Files go last: servers that stream them need the other fields first.
    file_parts: list[bytes] = []

    def add_part(name: str, content: str | File, part_type: str | None = None) -> None:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{_escape_name(name)}"'
        if isinstance(content, File):
            head += f'; filename="{_escape_name(content.name or name)}"'
        if part_type is not None:
            head += f"\r\nContent-Type: {validate_header('Content-Type', part_type)}"
        parts, data = (file_parts, content.content) if isinstance(content, File) else (text_parts, encode_utf8(content))
        parts += [encode_utf8(f"{head}\r\n\r\n"), data, b"\r\n"]

    for each in fields:
        items = [File(encode_utf8(item)) if isinstance(item, FileText) else item for item in _get_items(each)]
        if "style" in each.encoding and not any(isinstance(item, File) for item in items):
            for key, text in serialize_to_pairs(each.name, each.value, each.encoding, leave_unescaped, each.path):
                add_part(key, text)
            continue
        declared = each.encoding.get("contentType", "*")
        for item in items:
            if isinstance(item, File):
                add_part(each.name, item, _select_file_type(item, declared))
                continue
            default_type = "application/json" if isinstance(item, (list, dict)) else None
            add_part(each.name, to_text(item, each.path), default_type if "*" in declared else declared.split(",")[0])
    content = b"".join([*text_parts, *file_parts, f"--{boundary}--\r\n".encode()])
    return Body(content, media_type, {"content-type": f"{media_type}; boundary={boundary}"})


def _escape_name(name: str) -> str:
    """Escapes a field or file name for `Content-Disposition`, as browsers do."""
    return re.sub(r'["\r\n]', lambda match: percent_encode(match[0]), name)
