"""The metadata and the token endpoint of an authorization server."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx
import pydantic

from ...errors import InvalidValueError
from ...flow import Deadline, Flow, read_body, send
from ...model import Model
from ...rest.urls import get_origin
from ...values import get_at_path, parse_json
from ..errors import SignInError
from ..http_client import MAX_PUBLIC_BYTES, limit_deadline
from ..jose import SigningKey
from ..messages import validate_message
from ..urls import parse_secure_url

_REQUEST_TIMEOUT = 30
_ASSERTION_LIFETIME = 60
_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_MAX_EXPIRY_MARGIN = 30


class IssuerMetadata(Model):
    issuer: str
    token_endpoint: str
    authorization_endpoint: str | None = None
    scopes_supported: tuple[str, ...] = ()
    grant_types_supported: list[str] | None = None
    authorization_response_iss_parameter_supported: bool = False


class _TokenResponse(Model):
    access_token: str
    token_type: str
    expires_in: float = 300
    scope: str | None = None
    refresh_token: str | None = None


class IssuedToken(Model):
    """It is stored as JSON, so its property names cannot change."""

    token: str = pydantic.Field(repr=False)
    use_until: float
    """A little before it expires, in seconds since 1970."""
    scopes: list[str]
    refresh_token: str | None = pydantic.Field(default=None, repr=False)

    def is_usable(self, rejected_token: str | None) -> bool:
        return self.token != rejected_token and time.time() < self.use_until


@dataclass(frozen=True)
class OAuthClient:
    client_id: str
    private_key: SigningKey | None
    audience: str | None

    def get_audience_parameters(self, resource: str, scopes: Sequence[str]) -> dict[str, str]:
        parameters = {"resource": resource, "audience": self.audience, "scope": " ".join(scopes)}
        return {name: value for name, value in parameters.items() if value}


class Issuer:
    """The connection of `client` to one issuer. Its methods raise `InvalidValueError` for an invalid response."""

    def __init__(self, url: str, client: OAuthClient) -> None:
        self.url = url
        self.client = client
        self._metadata: IssuerMetadata | None = None
        self._nonce: str | None = None

    def get_metadata(self, deadline: Deadline) -> Flow[IssuerMetadata]:
        """Fetches the metadata once, by RFC 8414 or else by OpenID discovery."""
        if self._metadata is None:
            url = httpx.URL(self.url)
            origin, path = get_origin(url), url.raw_path.decode().removesuffix("/")
            for location in (
                f"/.well-known/oauth-authorization-server{path}",
                f"{path}/.well-known/openid-configuration",
            ):
                response, data = yield from _exchange(httpx.Request("GET", origin + location), deadline)
                if response.status_code == 200 and data is not None:
                    break
            else:
                raise InvalidValueError(f"It has no metadata: {location} responded with {response.status_code}.")
            metadata = validate_message(IssuerMetadata, data)
            if metadata.issuer.removesuffix("/") != self.url.removesuffix("/"):
                raise InvalidValueError(f"Its metadata is that of another issuer, {metadata.issuer}.")
            self._metadata = metadata
        return self._metadata

    def parse_endpoint(self, endpoint: str) -> httpx.URL:
        return parse_secure_url(endpoint, httpx.URL(self.url))

    def request_token(
        self, parameters: Mapping[str, str], scopes: Sequence[str], key: SigningKey, deadline: Deadline
    ) -> Flow[IssuedToken]:
        """Requests a token that is bound to `key`. `scopes` are assumed granted if the response lists none."""
        metadata = yield from self.get_metadata(deadline)
        url = self.parse_endpoint(metadata.token_endpoint)
        started_at = time.time()
        for _ in range(2):
            headers = {"accept": "application/json", "dpop": key.create_dpop_proof("POST", str(url), self._nonce)}
            form = {**parameters, **self._create_client_authentication(metadata)}
            response, data = yield from _exchange(httpx.Request("POST", url, headers=headers, data=form), deadline)
            self._nonce = response.headers.get("dpop-nonce", self._nonce)
            if get_at_path(data, ["error"]) != "use_dpop_nonce":
                break
        if response.status_code != 200:
            if isinstance(get_at_path(data, ["error"]), str):
                raise self.create_oauth_error(data, deadline)
            raise InvalidValueError(f"Its token endpoint responded with {response.status_code}.")
        issued = validate_message(_TokenResponse, data)
        if issued.token_type.lower() != "dpop":
            raise InvalidValueError("It did not bind the token to this client's key with DPoP.")
        return IssuedToken(
            token=issued.access_token,
            use_until=started_at + issued.expires_in - min(issued.expires_in / 2, _MAX_EXPIRY_MARGIN),
            scopes=list(scopes) if issued.scope is None else issued.scope.split(),
            refresh_token=issued.refresh_token,
        )

    def create_error(self, reason: str, deadline: Deadline) -> SignInError:
        return SignInError(deadline.operation, f"Sign-in at {self.url} failed. {reason}")

    def create_oauth_error(self, response: Mapping[str, Any], deadline: Deadline) -> SignInError:
        reason = ": ".join(str(response[name]) for name in ("error", "error_description") if name in response)
        error = self.create_error(reason, deadline)
        error.oauth_error = response["error"]
        return error

    def _create_client_authentication(self, metadata: IssuerMetadata) -> dict[str, str]:
        """An assertion for `private_key_jwt` is valid once, so each request needs a new one."""
        client_id, key = self.client.client_id, self.client.private_key
        if key is None:
            return {"client_id": client_id}
        claims = {"iss": client_id, "sub": client_id, "aud": metadata.issuer}
        header = {"kid": key.jwk["kid"]} if "kid" in key.jwk else {}
        assertion = key.sign_jwt(header, {**claims, "exp": int(time.time()) + _ASSERTION_LIFETIME})
        return {"client_id": client_id, "client_assertion_type": _ASSERTION_TYPE, "client_assertion": assertion}


def _exchange(request: httpx.Request, deadline: Deadline) -> Flow[tuple[httpx.Response, Any]]:
    """Returns the response and its JSON, or None if it has none. A redirect is not followed."""
    deadline = limit_deadline(deadline, _REQUEST_TIMEOUT)
    response = yield from send(request, deadline, is_trusted=False)
    content = yield from read_body(response, deadline, MAX_PUBLIC_BYTES)
    try:
        return response, parse_json(content)
    except InvalidValueError:
        return response, None
