"""Serializes parameters in the styles of OpenAPI."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from ..errors import JsonPath, create_value_error
from ..values import UNSET, dump_json, encode_utf8, to_text
from . import media_types

Encoding: TypeAlias = Mapping[str, Any]
Escape: TypeAlias = Callable[[str], str]
Pair: TypeAlias = tuple[str, str]
_Part: TypeAlias = tuple[str | None, str]

_NOT_RESERVED = re.compile(r"%(?![0-9a-fA-F]{2})|[^%:/?@!$'()*,;=\[\]]+")


def leave_unescaped(text: str) -> str:
    return text


def percent_encode(text: str) -> str:
    """Percent-encodes everything except the unreserved characters of RFC 3986."""
    return quote(encode_utf8(text), safe="")


def encode_allowing_reserved(text: str) -> str:
    """For `allowReserved`. `#`, `&` and `+` stay encoded, since they would end or change the value."""
    return _NOT_RESERVED.sub(lambda match: percent_encode(match[0]), text)


def format_query(pairs: Iterable[Pair]) -> str:
    return "&".join(f"{name}={value}" for name, value in pairs)


def serialize_to_string(name: str, value: Any, encoding: Encoding, escape: Escape, path: JsonPath) -> str:
    """Serializes a path or header parameter in the style `simple`, `label` or `matrix`."""
    style, explode = encoding.get("style"), encoding.get("explode", False)
    parts = [(key and escape(key), escape(text)) for key, text in _split_value(value, encoding, path)]
    if style == "matrix":
        assignments = parts if explode else [(None, _join_parts(parts, ","))]
        return "".join(f";{escape(name) if key is None else key}{text and '='}{text}" for key, text in assignments)
    if escape is leave_unescaped:
        _assert_no_delimiter(value, encoding, parts, ",", path)
    items = [text if key is None else f"{key}={text}" for key, text in parts] if explode else [_join_parts(parts, ",")]
    return "." + ".".join(items) if style == "label" else ",".join(items)


def serialize_to_pairs(name: str, value: Any, encoding: Encoding, escape: Escape, path: JsonPath) -> list[Pair]:
    """Serializes a query, cookie or form parameter to name-value pairs."""
    style, explode = _get_pair_style(encoding)
    escape_value = encode_allowing_reserved if encoding.get("allowReserved") and escape is percent_encode else escape
    if style == "deepObject" and "contentType" not in encoding:
        return [(escape(key), escape_value(text)) for key, text in _serialize_deep_object(name, value, path, True)]
    parts = [(key and escape(key), escape_value(text)) for key, text in _split_value(value, encoding, path, explode)]
    if explode:
        return [(escape(name) if key is None else key, text) for key, text in parts]
    separator = {"spaceDelimited": escape(" "), "pipeDelimited": escape("|")}.get(style, ",")
    _assert_no_delimiter(value, encoding, parts, separator, path)
    return [(escape(name), _join_parts(parts, separator))] if parts else []


def replace_empty_values(
    value: Any, encoding: Encoding, path: JsonPath, replace: Callable[[Any, JsonPath], str]
) -> Any:
    """Replaces each None, empty list and empty object that the style of `encoding` would drop from `value`."""
    style, explode = _get_pair_style(encoding)

    def visit(current: Any, location: JsonPath) -> Any:
        if not isinstance(current, (list, dict)):
            return replace(None, location) if current is None else current
        # Only `deepObject` nests, and a list in an exploded object. Any other nested list or object is sent as JSON.
        depth = len(location) - len(path)
        is_exploded_list = explode and isinstance(value, dict) and isinstance(current, list) and depth == 1
        if depth > 0 and style != "deepObject" and not is_exploded_list:
            return current
        if not current:
            return replace(current, location)
        children = {key: visit(child, (*location, key)) for key, child in _get_entries(current)}
        return children if isinstance(current, dict) else list(children.values())

    return value if "contentType" in encoding else visit(value, path)


def _get_pair_style(encoding: Encoding) -> tuple[str, bool]:
    style = encoding.get("style", "form")
    return style, encoding.get("explode", style == "form")


def _get_entries(container: list[Any] | dict[str, Any]) -> Iterable[tuple[Any, Any]]:
    return container.items() if isinstance(container, dict) else enumerate(container)


def _split_value(value: Any, encoding: Encoding, path: JsonPath, repeats_keys: bool = False) -> list[_Part]:
    """Splits `value` into entries, items or one text. With `repeats_keys`, a list in an object has an entry per item."""
    if value is UNSET:
        return []
    if "contentType" in encoding:
        return [(None, dump_json(value) if media_types.JSON.search(encoding["contentType"]) else to_text(value, path))]
    if not isinstance(value, (list, dict)):
        return [] if value is None else [(None, to_text(value, path))]
    parts: list[_Part] = []
    for key, child in _get_entries(value):
        items = child if repeats_keys and isinstance(value, dict) and isinstance(child, list) else [child]
        part_key = key if isinstance(value, dict) else None
        parts += [(part_key, to_text(item, (*path, key))) for item in items if item is not None]
    return parts


def _assert_no_delimiter(value: Any, encoding: Encoding, parts: list[_Part], delimiter: str, path: JsonPath) -> None:
    """Rejects an item that contains the delimiter even after escaping, since the server would read two items."""
    is_delimited = "contentType" not in encoding and isinstance(value, (list, dict))
    if is_delimited and any(delimiter in (key or "") or delimiter in text for key, text in parts):
        raise create_value_error(path, f'must not have an item with "{unquote(delimiter)}", which separates its items')


def _join_parts(parts: list[_Part], separator: str) -> str:
    return separator.join(text if key is None else key + separator + text for key, text in parts)


def _serialize_deep_object(name: str, value: Any, path: JsonPath, is_top_level: bool) -> list[Pair]:
    """OpenAPI defines one level. Deeper ones follow Stripe, Rails and PHP: `a[b][0]=1` and `expand[]=x`."""
    if value is None or value is UNSET:
        return []
    if not isinstance(value, (list, dict)):
        return [(name, to_text(value, path))]
    is_scalar_list = (
        is_top_level and isinstance(value, list) and not any(isinstance(item, (list, dict)) for item in value)
    )
    # A list may be declared with its brackets, as `expand[]`.
    prefix = name.removesuffix("[]") if isinstance(value, list) else name
    pairs = []
    for key, child in _get_entries(value):
        if re.search(r"[\[\]]", str(key)):
            raise create_value_error((*path, key), "has a bracket in its name, which would be read as nesting")
        pairs += _serialize_deep_object(f"{prefix}[{'' if is_scalar_list else key}]", child, (*path, key), False)
    return pairs
