"""Fetches a manifest and verifies its signature."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import httpx

from ..errors import HttpError, InvalidValueError
from ..flow import Deadline, Flow
from ..rest.urls import get_origin
from ..values import get_at_path, parse_json
from .canonical import to_canonical_json
from .errors import UnsupportedError, UntrustedServerError
from .http_client import HttpClient, Request
from .messages import Manifest, validate_message
from .options import Identity
from .signatures import SignatureVerifier
from .urls import get_did_document_url, parse_secure_url

_MANIFEST_PATH = "/.well-known/bowline"
_MANIFEST_TYPE = "bowline-manifest+jws"
_SUPPORTED_VERSIONS = ("0.1",)


@dataclass(frozen=True)
class VerifiedManifest:
    """A manifest with a valid signature from its publisher. It has not yet been compared with the pin."""

    manifest: Manifest
    identity: Identity
    version: str
    """The highest protocol version that both sides support."""


def fetch_manifest(
    url: httpx.URL, expected: Identity, http: HttpClient, signatures: SignatureVerifier, deadline: Deadline
) -> Flow[VerifiedManifest]:
    """Raises `UntrustedServerError` unless the manifest is signed by the host of `url` or the `expected` publisher."""
    try:
        data = yield from _fetch_data(url, http, deadline)
        manifest = validate_message(Manifest, data)
        server, auth, signature = manifest.server, manifest.auth, manifest.signature
        identity: Identity = {
            "publisher": server.publisher,
            "key": server.key or signature.kid,
            "base": server.base,
            "issuer": auth.issuer,
            "resource": auth.resource or server.base,
        }
        _assert_identity_urls(identity, url, expected)
        payload = to_canonical_json({name: value for name, value in data.items() if name != "signature"})
        kid = yield from signatures.verify(
            server.publisher,
            signature.value,
            _MANIFEST_TYPE,
            deadline,
            default_kid=signature.kid,
            detached_payload=payload,
        )
        if kid != identity["key"]:
            raise InvalidValueError(f"It names the key {identity['key']}, but is signed with {kid}.")
    except InvalidValueError as cause:
        hint = f"The manifest of {get_origin(url)} is invalid. {cause}"
        raise UntrustedServerError(deadline.operation, hint) from None
    versions = (manifest.negotiation and manifest.negotiation.versions) or [manifest.bowline]
    version = next((supported for supported in _SUPPORTED_VERSIONS if supported in versions), None)
    if version is None:
        hint = f"The server supports Bowline {', '.join(versions)}, and this client {', '.join(_SUPPORTED_VERSIONS)}."
        raise UnsupportedError(deadline.operation, hint, "unsupported-version")
    return VerifiedManifest(manifest, identity, version)


def _fetch_data(url: httpx.URL, http: HttpClient, deadline: Deadline) -> Flow[Any]:
    """Returns the manifest that has `url` as its base, or else that of the origin."""
    origin, path = get_origin(url), url.raw_path.decode().partition("?")[0].removesuffix("/")
    outcomes: list[Any] = []
    for suffix in dict.fromkeys(["", path]):
        try:
            _, content = yield from http.send(Request(origin + _MANIFEST_PATH + suffix, deadline))
            outcomes.append(parse_json(content))
        except (HttpError, InvalidValueError) as error:
            # A transient failure must not select another version of the API.
            if isinstance(error, HttpError) and error.status not in (401, 403, 404):
                raise
            outcomes.append(error)
        if get_at_path(outcomes[-1], ["server", "base"]) == origin + path:
            return outcomes[-1]
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]


def _assert_identity_urls(identity: Identity, url: httpx.URL, expected: Identity) -> None:
    """The publisher and the base must be on the origin of `url` or in `expected`. The base and issuer need HTTPS."""
    publisher, base = identity["publisher"], identity["base"]
    if publisher != expected.get("publisher") and get_did_document_url(publisher).netloc != url.netloc:
        raise InvalidValueError(f"Its publisher {publisher} is not this host.")
    if get_origin(parse_secure_url(base, url)) != get_origin(url) and base != expected.get("base"):
        raise InvalidValueError(f"Its base {base} is on another origin.")
    parse_secure_url(identity["issuer"], url)
