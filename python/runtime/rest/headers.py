"""Request headers, by their lowercase names."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..errors import InvalidValueError

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_INVALID_CHARACTER = re.compile(r"[^\t -~\xa0-\xff]")


def validate_header(name: str, value: str) -> str:
    """Returns `value`. The message of the error omits it, since it may be a secret."""
    if not _NAME.fullmatch(name):
        raise InvalidValueError(f"{name!r} cannot be the name of a header.")
    if _INVALID_CHARACTER.search(value):
        raise InvalidValueError(f"The header {name} has a control character or a character outside Latin-1.")
    return value.strip(" \t")


def set_headers(headers: dict[str, str], values: Mapping[str, str | None] | None) -> None:
    """Validates and sets each of `values`. None removes a header."""
    for name, value in (values or {}).items():
        if value is None:
            headers.pop(name.lower(), None)
        else:
            headers[name.lower()] = validate_header(name, value)


def add_cookie(headers: dict[str, str], name: str, value: str) -> None:
    set_headers(headers, {"cookie": "; ".join(filter(None, [headers.get("cookie"), f"{name}={value}"]))})
