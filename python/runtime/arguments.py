"""Converts the arguments of a method to wire values."""

from __future__ import annotations

import enum
import math
import mimetypes
import os
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import pydantic

from .errors import JsonPath, create_value_error
from .model import DecimalNumber, FileInput, Model, is_file, iterate_properties
from .reflection import FieldType, get_fields, get_item_types, get_members, select_model
from .values import UNSET, File, FileText, JsonDecimal, JsonFloat, encode_utf8

_MAX_NESTING = 200


def to_wire(value: Any, annotation: Any = Any, path: JsonPath = ()) -> Any:
    """Converts `value` to a wire value, without its `UNSET` and read-only properties. Files are read.

    `annotation` is its declared type, or a dict of those of its properties. It selects the wire names of the keys of a
    dict, whether a `Decimal` is a JSON number, and whether a `str` is the content of a file. Nothing is validated.
    """
    if isinstance(value, enum.Enum) and value is not UNSET:
        return to_wire(value.value, annotation, path)
    if isinstance(value, str):
        members = get_members(annotation)
        return FileText(value) if FileInput in members and str not in members else value
    if value is None or isinstance(value, (int, JsonFloat)):
        return value
    if isinstance(value, (float, Decimal)):
        if not (value.is_finite() if isinstance(value, Decimal) else math.isfinite(value)):
            raise create_value_error(path, f"is {value}")
        if isinstance(value, (float, JsonDecimal)):
            return value
        members = get_members(annotation)
        return JsonDecimal(value) if DecimalNumber in members or float in members else format(value, "f")
    if len(path) >= _MAX_NESTING:
        raise create_value_error(path[:1], f"nests deeper than {_MAX_NESTING} levels")
    if isinstance(value, (Mapping, pydantic.BaseModel)):
        properties = _iterate_typed_properties(value, annotation, path)
        return {name: to_wire(child, type_, (*path, name)) for name, child, type_ in properties if child is not UNSET}
    if isinstance(value, (list, tuple)):
        item_types = get_item_types(get_members(annotation), list)
        return [to_wire(item, item_types, (*path, index)) for index, item in enumerate(value)]
    if isinstance(value, datetime):
        # Type checkers accept this, since `datetime` is a subclass of `date`.
        if date in (members := get_members(annotation)) and datetime not in members:
            raise create_value_error(path, "must be a date, but is a datetime: call its `date()`")
        if value.utcoffset() is None:
            raise create_value_error(path, "is a naive datetime: set its `tzinfo`")
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, uuid.UUID):
        return str(value)
    if is_file(value):
        return _read_file(value)
    raise create_value_error(path, f"is of type {type(value).__name__}, which cannot be sent")


def _iterate_typed_properties(value: Any, annotation: Any, path: JsonPath) -> Iterator[tuple[str, Any, Any]]:
    """Yields the wire name, the value and the annotation of each property of a model or a mapping."""
    if isinstance(annotation, dict):
        yield from ((name, child, annotation.get(name, Any)) for name, child in value.items())
        return
    properties = dict(iterate_properties(value)) if isinstance(value, pydantic.BaseModel) else value
    if not all(isinstance(key, str) for key in properties):
        raise create_value_error(path, "has a key that is not a string")
    if isinstance(value, Model):
        cls, fields = type(value), get_fields(type(value))
    else:
        members = get_members(annotation)
        selected, value_types = select_model(members, properties, _get_fields_by_key), get_item_types(members, dict)
        # In a union with a free-form dict, an undeclared key means that the keys are data.
        if selected is None or (value_types and not properties.keys() <= _get_fields_by_key(selected).keys()):
            yield from ((key, child, value_types) for key, child in properties.items())
            return
        cls, fields = selected, _get_fields_by_key(selected)
    keys_by_name: dict[str, str] = {}
    for key, child in properties.items():
        _, name, child_type = fields.get(key) or (key, key, Any)
        if keys_by_name.setdefault(name, key) != key:
            raise create_value_error((*path, name), f"is set twice, as {keys_by_name[name]!r} and as {key!r}")
        if name not in cls.__read_only__:
            yield name, child, child_type


@cache
def _get_fields_by_key(cls: type[Model]) -> dict[str, FieldType]:
    """A dict in place of a model may use the names of its fields, or their wire names."""
    fields = get_fields(cls)
    return {**{field.name: field for field in fields.values()}, **fields}


def _read_file(source: Any) -> File:
    """Reads all of `source`, so that a retry or a redirect can send it again."""
    if isinstance(source, File):
        return replace(source, content=_read_file(source.content).content)
    if isinstance(source, (str, bytes, bytearray, memoryview)):
        return File(encode_utf8(source) if isinstance(source, str) else bytes(source))
    is_path = isinstance(source, os.PathLike)
    content = Path(source).read_bytes() if is_path else source.read()
    location = source if is_path else getattr(source, "name", "")
    name = Path(location).name if isinstance(location, (str, os.PathLike)) else ""
    media_type, compression = mimetypes.guess_type(name)
    return File(
        content.encode() if isinstance(content, str) else content, name, "" if compression else media_type or ""
    )
