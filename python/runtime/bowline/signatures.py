"""Verifies signatures with the keys in a publisher's `did.json`."""

from __future__ import annotations

import math
import time
from typing import Any

from ..errors import InvalidValueError
from ..flow import Deadline, Flow
from ..values import parse_json
from .http_client import HttpClient, Request
from .jose import decode_jws_segment, verify_ed25519
from .messages import DidDocument, validate_message
from .urls import get_did_document_url

MANIFEST_TTL = 60
"""How many seconds a manifest and a DID document are cached, and so how long a revocation can go unnoticed."""
# Running servers sign with the old key until they reload the key set after a rotation.
_RETIREMENT_GRACE_SECONDS = 60


class SignatureVerifier:
    def __init__(self, http: HttpClient) -> None:
        self._http = http
        self._document: DidDocument | None = None
        self._expires_at = -math.inf

    def verify(
        self,
        publisher: str,
        jws: str,
        expected_type: str | None,
        deadline: Deadline,
        *,
        issued_at: float = math.inf,
        default_kid: str | None = None,
        detached_payload: bytes | None = None,
    ) -> Flow[str]:
        """Verifies a compact JWS and returns its `kid`. Raises `InvalidValueError` if it is invalid.

        A receipt's `issued_at` allows a key that was retired later. With `default_kid`, the header may have only
        `alg`, as in the protocol draft.
        """
        header = decode_jws_segment(jws, 0)
        kid = str(header.get("kid", default_kid))
        if expected_type is not None and header.get("typ", default_kid and expected_type) != expected_type:
            raise InvalidValueError(f"Its `typ` is not {expected_type}.")
        key = None
        if self._document is not None and self._document.id == publisher and time.monotonic() < self._expires_at:
            key = _find_key(self._document, kid, issued_at)
        key = key or _find_key((yield from self._fetch_document(publisher, deadline)), kid, issued_at)
        if key is None:
            raise InvalidValueError(f"The key {kid} is unknown, retired or revoked.")
        verify_ed25519(jws, key, detached_payload)
        return kid

    def _fetch_document(self, publisher: str, deadline: Deadline) -> Flow[DidDocument]:
        url = str(get_did_document_url(publisher))
        _, content = yield from self._http.send(Request(url, deadline))
        document = validate_message(DidDocument, parse_json(content))
        if document.id != publisher:
            raise InvalidValueError(f"{url} is the document of {document.id}, not of {publisher}.")
        self._document, self._expires_at = document, time.monotonic() + MANIFEST_TTL
        return document


def _find_key(document: DidDocument, kid: str, issued_at: float) -> dict[str, Any] | None:
    """Returns the key `kid` if it is active or was retired after `issued_at`, and is not revoked."""

    # Other publishers may use ids relative to the document, and omit `assertionMethod`.
    def is_kid(key_id: str) -> bool:
        return kid in (key_id, document.id + key_id)

    retired = next((key for key in document.retired_keys if is_kid(key.id)), None)
    if retired is not None:
        is_usable = issued_at <= retired.retired_at.timestamp() + _RETIREMENT_GRACE_SECONDS
    else:
        is_usable = document.active_key_ids is None or any(map(is_kid, document.active_key_ids))
    if not is_usable or any(is_kid(key.id) for key in document.revoked_keys):
        return None
    return next((key.public_jwk for key in document.keys if is_kid(key.id)), None)
