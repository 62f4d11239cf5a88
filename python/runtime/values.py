"""Wire values: JSON data in which numbers are exact and which may contain files."""

from __future__ import annotations

import base64
import enum
import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Final, Literal
from urllib.parse import quote

from .errors import InvalidValueError, JsonPath, create_value_error


class Unset(enum.Enum):
    """The type of `UNSET`."""

    UNSET = "UNSET"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET
"""An argument that is left out of the request, whereas `None` is sent as `null`."""


def omit_if_empty(body: dict[str, Any]) -> dict[str, Any] | Unset:
    """Returns `UNSET` for an optional body of which no property is set."""
    return UNSET if all(value is UNSET for value in body.values()) else body


@dataclass(frozen=True)
class File:
    """The content of an upload, with its file name and media type if they are known."""

    content: bytes
    name: str = ""
    content_type: str = ""


class FileText(str):
    """A `str` in place of a file. It is a file part in a multipart body, and a string anywhere else."""


class JsonDecimal(Decimal):
    """A `Decimal` that is sent as a JSON number. Any other is sent as a string."""


class JsonFloat(float):
    """A received number that keeps its digits, because `float` would print other ones."""

    text: str


def _parse_float(text: str) -> float:
    number = float(text)
    if repr(number) == text:
        return number
    exact = JsonFloat(number)
    exact.text = text
    return exact


def _reject_constant(name: str) -> None:
    raise ValueError(name)


def parse_json(text: str | bytes) -> Any:
    """Parses JSON without losing a digit."""
    try:
        return json.loads(text, parse_float=_parse_float, parse_constant=_reject_constant)
    except (ValueError, RecursionError):
        raise InvalidValueError("The body is not JSON.") from None


def is_json_text(text: str) -> bool:
    try:
        parse_json(text)
    except InvalidValueError:
        return False
    return True


def dump_json(value: Any, *, data_urls: bool = False) -> str:
    """Serializes a wire value. A file is base64, in a `data:` URL with its name and type if `data_urls` is true."""
    if isinstance(value, dict):
        entries = (f"{dump_json(key)}:{dump_json(child, data_urls=data_urls)}" for key, child in value.items())
        return "{" + ",".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ",".join(dump_json(item, data_urls=data_urls) for item in value) + "]"
    if isinstance(value, File):
        return dump_json(encode_file(value, data_urls))
    if isinstance(value, float):
        return _format_float(value)
    if isinstance(value, Decimal):
        return str(value)
    # A lone surrogate has no UTF-8 form, and its Python escape is also a JSON escape.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def encode_file(file: File, is_data_url: bool) -> str:
    text = base64.b64encode(file.content).decode()
    if not is_data_url:
        return text
    name = quote(file.name, safe="!'()*")
    return f"data:{file.content_type.replace(',', '')};name={name};base64,{text}"


def _format_float(number: float) -> str:
    """Prints a number as ECMAScript does, so that `2.0` is a valid integer."""
    if isinstance(number, JsonFloat):
        return number.text
    text = float.__repr__(number)
    if number == 0:
        return "0"
    if 1e-6 <= math.fabs(number) < 1e21:
        return format(Decimal(text), "f").removesuffix(".0")
    return re.sub(r"(e[+-])0", r"\1", text)


def to_text(value: Any, path: JsonPath) -> str:
    """Converts a wire value to the text of a parameter or form field. An object or a list becomes JSON."""
    if isinstance(value, File):
        raise create_value_error(path, "is binary, but must be a string here")
    return value if isinstance(value, str) else dump_json(value)


def encode_utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise create_value_error((), "has a lone surrogate") from None


def get_at_path(root: Any, path: JsonPath | None) -> Any:
    """Returns the value at `path` in `root`, or None if there is none."""
    if path is None:
        return None
    for name in path:
        root = root.get(name) if isinstance(root, dict) else None
    return root


def replace_at_path(root: Any, path: JsonPath, value: Any) -> Any:
    """Returns a copy of `root` that has `value` at `path`."""
    if not path:
        return value
    parent = root if isinstance(root, dict) else {}
    return {**parent, path[0]: replace_at_path(parent.get(path[0]), path[1:], value)}
