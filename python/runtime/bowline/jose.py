"""All uses of joserfc. It is imported on first use, since it loads the `cryptography` package."""

from __future__ import annotations

import base64
import hashlib
import json
import secrets
import time
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from ..errors import InvalidValueError
from ..values import parse_json

if TYPE_CHECKING:
    from joserfc.jws import JWSRegistry

_ALGORITHM_BY_CURVE = {"P-256": "ES256", "P-384": "ES384", "P-521": "ES512", "Ed25519": "Ed25519"}
_PUBLIC_PARAMETERS = ("kty", "crv", "x", "y", "n", "e")


class SigningKey:
    """A private key, from its JWK. Raises `ValueError` if `jwk` is not an EC, OKP or RSA private key."""

    def __init__(self, jwk: Mapping[str, Any]) -> None:
        from joserfc.errors import JoseError
        from joserfc.jwk import import_key

        if not isinstance(jwk, Mapping) or "d" not in jwk:
            raise ValueError("The key must be a private JWK: a mapping that has `kty` and `d`.")
        self.jwk = dict(jwk)
        try:
            self._key = import_key(self.jwk)
        except JoseError as cause:
            raise ValueError(f"The JWK is invalid: {cause}") from None
        self._algorithm: str = jwk.get("alg") or _ALGORITHM_BY_CURVE.get(jwk.get("crv", ""), "RS256")

    @classmethod
    def generate(cls) -> SigningKey:
        """Generates a key for ES256, the one algorithm that every DPoP issuer supports."""
        from joserfc.jwk import ECKey

        return cls(ECKey.generate_key("P-256").as_dict(private=True))

    def get_thumbprint(self) -> str:
        """Returns the RFC 7638 thumbprint, which a bound token has in `cnf.jkt`."""
        return self._key.thumbprint()

    def sign_jwt(self, header: Mapping[str, Any], claims: Mapping[str, Any]) -> str:
        """Signs `claims` with the current `iat` and a random `jti`."""
        from joserfc.jws import serialize_compact

        payload = json.dumps({"iat": int(time.time()), "jti": secrets.token_hex(16), **claims})
        registry = _get_registry(self._algorithm)
        return serialize_compact({"alg": self._algorithm, **header}, payload, self._key, registry=registry)

    def create_dpop_proof(self, method: str, url: str, nonce: str | None, token: str | None = None) -> str:
        """Creates an RFC 9449 proof for one request, which carries `token` if there is one."""
        claims = {"htm": method, "htu": url.partition("?")[0], "nonce": nonce, "ath": token and hash_base64url(token)}
        public_jwk = {name: self.jwk[name] for name in _PUBLIC_PARAMETERS if name in self.jwk}
        return self.sign_jwt({"typ": "dpop+jwt", "jwk": public_jwk}, {name: v for name, v in claims.items() if v})


@cache
def _get_registry(algorithm: str) -> JWSRegistry:
    """Returns a registry that allows only `algorithm`. `EdDSA`, which joserfc warns about, is read as `Ed25519`."""
    from joserfc.jws import JWSRegistry

    def normalize_name(name: str) -> str:
        return "Ed25519" if name == "EdDSA" else name

    class Registry(JWSRegistry):
        max_header_length = 2**13
        max_payload_length = 2**20

        def get_alg(self, name: str) -> Any:
            return super().get_alg(normalize_name(name))

    return Registry(algorithms=[normalize_name(algorithm)], strict_check_header=False)


def verify_ed25519(jws: str, public_jwk: Mapping[str, Any], detached_payload: bytes | None = None) -> None:
    """Raises `InvalidValueError` unless `public_jwk` verifies the compact `jws`."""
    from joserfc.errors import JoseError
    from joserfc.jwk import OKPKey
    from joserfc.jws import deserialize_compact

    # joserfc would verify an attached payload instead of `detached_payload`.
    if detached_payload is not None and ".." not in jws:
        raise InvalidValueError("Its signature is not a detached JWS.")
    try:
        key = OKPKey.import_key(dict(public_jwk))
        deserialize_compact(jws, key, registry=_get_registry("Ed25519"), payload=detached_payload)
    except (JoseError, ValueError, TypeError, KeyError):
        raise InvalidValueError("Its signature does not match.") from None


def decode_jws_segment(jws: str, index: int) -> dict[str, Any]:
    """Decodes the header (`index` 0) or the payload (`index` 1) of a compact JWS, without verifying it."""
    segments = jws.split(".")
    try:
        value = parse_json(base64.urlsafe_b64decode(segments[index] + "==")) if len(segments) == 3 else None
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise InvalidValueError("Its signature is not a compact JWS.")
    return value


def hash_base64url(text: str) -> str:
    """Returns the SHA-256 of `text`, as DPoP's `ath` and PKCE's `code_challenge` encode it."""
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=").decode()
