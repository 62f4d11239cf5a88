"""RFC 8785 canonical JSON, and the digests that Bowline computes from it."""

from __future__ import annotations

import hashlib
from decimal import Decimal
from typing import Any

from ..errors import InvalidValueError
from ..values import dump_json, encode_utf8


def to_canonical_json(value: Any) -> bytes:
    """Serializes parsed JSON. Raises `InvalidValueError` for a lone surrogate or a number that a double would round."""
    try:
        return _serialize(value)
    except RecursionError:
        raise InvalidValueError("The value nests too deeply.") from None


def _serialize(value: Any) -> bytes:
    if isinstance(value, dict):
        # RFC 8785 orders names by UTF-16 code units, whereas Python orders them by code points.
        names = sorted(value, key=lambda name: name.encode("utf-16-be", "surrogatepass"))
        return b"{" + b",".join([_serialize(name) + b":" + _serialize(value[name]) for name in names]) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join([_serialize(item) for item in value]) + b"]"
    if isinstance(value, str):
        encode_utf8(value)
    elif value is not None and not isinstance(value, bool):
        literal = dump_json(value)
        value = float(literal)
        # Otherwise two different numbers would have the same digest.
        if not _is_same_decimal(literal, repr(value)):
            raise InvalidValueError(f"The number {literal[:40]} cannot be represented exactly as a double.")
    return dump_json(value).encode()


def _is_same_decimal(left: str, right: str) -> bool:
    try:
        return left == right or Decimal(left) == Decimal(right)
    except ArithmeticError:
        return False


def compute_digest(content: bytes) -> str:
    return f"sha256-{hashlib.sha256(content).hexdigest()}"
