"""Maps the input of a call to the parts of an HTTP request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn
from urllib.parse import parse_qsl

from ..errors import InvalidValueError, JsonPath, create_value_error
from ..values import UNSET, dump_json, to_text
from .body import Body, encode_body
from .styles import (
    Encoding,
    Pair,
    encode_allowing_reserved,
    leave_unescaped,
    percent_encode,
    replace_empty_values,
    serialize_to_pairs,
    serialize_to_string,
)
from .urls import has_dot_segment


@dataclass
class PreparedRequest:
    """Everything except the headers is already escaped."""

    method: str
    path: str
    query: list[Pair] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[Pair] = field(default_factory=list)
    body: Body | None = None


def prepare_request(wire_input: Mapping[str, Any], info: Mapping[str, Any]) -> PreparedRequest:
    """Builds the request that the table `info["rest"]` describes."""
    rest = info["rest"]
    method, _, route = rest["route"].partition(" ")
    is_read = method in ("GET", "HEAD")
    request = PreparedRequest(method, "")
    request.path, path_names = _expand_path(route, _resolve_parameters(rest.get("path", ())), wire_input)
    unread = {name: value for name, value in wire_input.items() if name not in path_names}
    if "querystring" in rest:
        _add_querystring(request, unread.pop(rest["querystring"]["parameter"], None), rest["querystring"], is_read)
    request.query += _serialize_parameters(rest.get("query", ()), unread, is_read)
    request.cookies += _serialize_parameters(rest.get("cookie", ()), unread, is_read)
    for parameter in _resolve_parameters(rest.get("header", ())):
        name, wire_name = parameter["name"], parameter["wireName"]
        value = unread.pop(name, UNSET)
        if value is None and not is_read:
            _reject_empty_value(value, [name])
        if value is not None and value is not UNSET:
            request.headers[wire_name] = serialize_to_string(wire_name, value, parameter, leave_unescaped, [name])

    body = rest.get("body", {})
    content = unread.pop(body["parameter"], UNSET) if "parameter" in body else {} if "body" in rest else UNSET
    if rest.get("others") == "query":
        request.query += _serialize_parameters(list(unread), unread, is_read)
    elif rest.get("others") == "body":
        content = {body.get("wireNames", {}).get(name, name): value for name, value in unread.items()}
    elif unread:
        raise create_value_error([next(iter(unread))], "is not a parameter of this operation")
    if content is not UNSET and not (is_read and content == {}):
        if is_read:
            raise InvalidValueError(f"A {method} request cannot have a body.")
        request.body = encode_body(content, info, [body["parameter"]] if "parameter" in body else [])
    return request


def _resolve_parameters(parameters: Iterable[Any]) -> list[Encoding]:
    """A plain string is a parameter with the default style for its location."""
    details = ({"name": each} if isinstance(each, str) else each for each in parameters)
    return [{"wireName": each["name"], **each} for each in details]


def _serialize_parameters(parameters: Iterable[Any], unread: dict[str, Any], is_read: bool) -> list[Pair]:
    """Serializes query or cookie parameters, and removes them from `unread`."""
    pairs: list[Pair] = []
    for parameter in _resolve_parameters(parameters):
        wire_name, path = parameter["wireName"], [parameter["name"]]
        value = unread.pop(parameter["name"], UNSET)
        if parameter.get("style") == "cookie":
            added = serialize_to_pairs(wire_name, value, {**parameter, "style": "form"}, leave_unescaped, path)
            if any(re.search("[;=%]", key) or ";" in text for key, text in added):
                raise create_value_error(path, 'must not have ";" in a cookie, nor "=" or "%" in its name')
        else:
            added = serialize_to_pairs(wire_name, value, parameter, percent_encode, path)
        # A write without one of its filters would apply to more than the caller selected.
        if not is_read or (parameter.get("required") and not added):
            replace_empty_values(value, parameter, path, _reject_empty_value)
        pairs += added
    return pairs


def _reject_empty_value(value: Any, path: JsonPath) -> NoReturn:
    description = "None" if value is None else "an empty list" if isinstance(value, list) else "an empty object"
    raise create_value_error(path, f"must not be {description}, since the request would be sent without it")


def _add_querystring(request: PreparedRequest, value: Any, info: Mapping[str, Any], is_read: bool) -> None:
    """Adds the parameter that is the whole query string."""
    body_format, path = info.get("as", "json"), [info["parameter"]]
    if value is None:
        return
    if body_format == "form" and isinstance(value, dict):
        # As in a form body, an object without a style is JSON.
        defaults = {name: {"contentType": "application/json"} for name in value if isinstance(value[name], dict)}
        encodings = {**defaults, **info.get("encoding", {})}
        parameters = [{"name": name, **encodings.get(name, {})} for name in value]
        request.query += _serialize_parameters(parameters, dict(value), is_read)
        return
    if body_format != "json" and isinstance(value, (list, dict)):
        raise create_value_error(path, f"must be a string, to be sent as {info['type']}")
    text = dump_json(value) if body_format == "json" else to_text(value, path)
    if body_format == "form":
        pairs = parse_qsl(text.removeprefix("?"), keep_blank_values=True)
        request.query += [(percent_encode(name), percent_encode(item)) for name, item in pairs]
    else:
        request.path += ("&" if "?" in request.path else "?") + percent_encode(text)


def _expand_path(route: str, parameters: list[Encoding], wire_input: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Returns the path, and the names of the input properties that it contains."""
    # A fragment only distinguishes operations that share a path, and is never sent.
    template = re.sub(r"^(?=[^/?])", "/", re.sub(r"(?s)#(?![^{]*\}).*", "", route))
    names: list[str] = []

    def expand_variable(match: re.Match[str]) -> str:
        parameter = next((each for each in parameters if each["wireName"] == match[1]), {"name": match[1]})
        name = parameter["name"]
        names.append(name)
        if wire_input.get(name) is None:
            raise create_value_error([name], "is required")
        if text := _serialize_path_value(match[1], wire_input[name], parameter, [name]):
            return text
        raise create_value_error([name], "must not be empty")

    def expand_segment(match: re.Match[str]) -> str:
        first_index = len(names)
        text = re.sub(r"\{([^{}]*)\}", expand_variable, match[0])
        if len(names) > first_index and "?" not in template[: match.start()] and has_dot_segment(text):
            raise create_value_error([names[first_index]], "must not make a path segment `.` or `..`")
        return text

    return re.sub(r"(?:\{[^{}]*\}|[^/])+", expand_segment, template), names


def _serialize_path_value(wire_name: str, value: Any, parameter: Encoding, path: JsonPath) -> str:
    pattern = parameter.get("segments")
    if pattern is None:
        return serialize_to_string(wire_name, value, parameter, percent_encode, path)
    text = "/".join(to_text(item, path) for item in (value if isinstance(value, list) else [value]))
    # In `pattern`, `*` is one segment and `**` any number of them.
    expression = "/".join({"*": "[^/]+", "**": ".*"}.get(part, re.escape(part)) for part in pattern.split("/"))
    if not re.fullmatch(expression, text, re.DOTALL):
        raise create_value_error(path, f"must match {pattern}")
    escape = encode_allowing_reserved if parameter.get("allowReserved") else percent_encode
    # Many servers merge slashes, so a value of only slashes would address the parent. The caller rejects it as empty.
    return "/".join(map(escape, text.split("/"))).replace("?", "%3F") if text.strip("/") else ""
