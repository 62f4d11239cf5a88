"""Verifies that a receipt covers a call and its result."""

from __future__ import annotations

import math
import re
from typing import Any

from ..errors import ApiError, InvalidValueError
from ..flow import Deadline, Flow
from ..values import get_at_path
from .canonical import compute_digest, to_canonical_json
from .errors import InvalidReceiptError
from .jose import decode_jws_segment
from .messages import Envelope
from .pins import PinVerifier, Target

_RECEIPT_TYPE = "bowline-receipt+jwt"
_COMPACT_JWS = re.compile(r"ey[\w-]+\.[\w-]+\.[\w-]*")


def verify_receipt(
    envelope: Envelope, input_digest: str | None, target: Target, pins: PinVerifier, deadline: Deadline
) -> Flow[None]:
    """Raises `InvalidReceiptError`. `input_digest` is None for a resumed task, whose input is unknown."""
    has_effect = target.descriptor.effect != "read"
    try:
        if target.server.manifest.negotiation is None:
            if has_effect:
                yield from _verify_draft_receipt(envelope, target, pins, deadline)
        elif has_effect or envelope.receipt is not None:
            yield from _verify_claims(envelope, input_digest, target, pins, deadline)
    except (InvalidValueError, ApiError, RecursionError) as cause:
        # A transient failure to fetch the publisher's keys says nothing about the receipt.
        if isinstance(cause, ApiError) and cause.retryable:
            raise
        reason = cause.hint if isinstance(cause, ApiError) else cause
        hint = f"The call may have taken effect, but its receipt could not be verified. {reason}"
        error = InvalidReceiptError(deadline.operation, hint)
        error.data = envelope
        raise error from None


def _verify_claims(
    envelope: Envelope, input_digest: str | None, target: Target, pins: PinVerifier, deadline: Deadline
) -> Flow[None]:
    receipt, identity = envelope.receipt, target.server.identity
    if receipt is None:
        raise InvalidValueError("The response has none.")
    claims = decode_jws_segment(receipt, 1)
    kid = yield from pins.signatures.verify(
        identity["publisher"], receipt, _RECEIPT_TYPE, deadline, issued_at=_get_issued_at(claims)
    )
    expected_claims = {
        "iss": identity["publisher"],
        "capability": target.descriptor.id,
        "req": input_digest,
        "res": compute_digest(to_canonical_json(_omit_receipt(envelope.result, receipt))),
    }
    for name, expected in expected_claims.items():
        if expected is not None and claims.get(name) != expected:
            raise InvalidValueError(f"Its `{name}` is not that of this call.")
    # A rotated key is accepted for this receipt, but the next call must compare the new manifest with the pin.
    if kid != identity["key"]:
        pins.invalidate()


def _verify_draft_receipt(envelope: Envelope, target: Target, pins: PinVerifier, deadline: Deadline) -> Flow[None]:
    """The protocol draft names neither the claims nor the type, so only the signature of a JWS is verified."""
    receipt, identity = envelope.receipt or get_at_path(envelope.result, ["receipt"]), target.server.identity
    if isinstance(receipt, str) and _COMPACT_JWS.fullmatch(receipt):
        issued_at = _get_issued_at(decode_jws_segment(receipt, 1))
        yield from pins.signatures.verify(
            identity["publisher"], receipt, None, deadline, issued_at=issued_at, default_kid=identity["key"]
        )


def _get_issued_at(claims: dict[str, Any]) -> float:
    issued_at = claims.get("iat")
    return issued_at if isinstance(issued_at, (int, float)) else math.inf


def _omit_receipt(value: Any, receipt: str) -> Any:
    """Removes each property that equals `receipt`. A list item or a whole result that equals it becomes null."""
    if isinstance(value, dict):
        return {name: _omit_receipt(child, receipt) for name, child in value.items() if child != receipt}
    if isinstance(value, list):
        return [_omit_receipt(item, receipt) for item in value]
    return None if value == receipt else value
