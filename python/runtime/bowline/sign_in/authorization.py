"""The authorization code flow with PKCE."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlsplit

from ...errors import InvalidValueError
from ...flow import Deadline, Flow
from ..jose import SigningKey, hash_base64url
from .issuer import IssuedToken, Issuer
from .redirects import Redirect

# OpenID providers issue a refresh token only for these scopes, and require a scope even if the API needs none.
_SESSION_SCOPES = ("openid", "offline_access")


def authorize_user(
    issuer: Issuer, redirect: Redirect, resource: str, scopes: Sequence[str], key: SigningKey, deadline: Deadline
) -> Flow[IssuedToken]:
    """Sends the user to `issuer`, validates the `state` and `iss` of the callback, and redeems its code."""
    metadata = yield from issuer.get_metadata(deadline)
    if metadata.authorization_endpoint is None:
        raise InvalidValueError("Its metadata has no `authorization_endpoint`.")
    endpoint = issuer.parse_endpoint(metadata.authorization_endpoint)
    state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    session_scopes = [scope for scope in _SESSION_SCOPES if scope in metadata.scopes_supported]
    parameters = {
        "response_type": "code",
        "client_id": issuer.client.client_id,
        "state": state,
        "code_challenge": hash_base64url(verifier),
        "code_challenge_method": "S256",
        **issuer.client.get_audience_parameters(resource, list(dict.fromkeys([*session_scopes, *scopes]))),
        **({"prompt": "consent"} if "offline_access" in session_scopes else {}),
    }

    def create_url(redirect_uri: str) -> str:
        parameters["redirect_uri"] = redirect_uri
        return str(endpoint.copy_merge_params(parameters))

    callback = dict(parse_qsl(urlsplit((yield from redirect.authorize(create_url, state, deadline))).query))
    if callback.get("state") != state:
        raise InvalidValueError("The `state` of the callback is not that of this sign-in.")
    # RFC 9207: a code from another issuer must not be sent to this one.
    requires_issuer = metadata.authorization_response_iss_parameter_supported
    if callback.get("iss", None if requires_issuer else metadata.issuer) != metadata.issuer:
        raise InvalidValueError("The `iss` of the callback is not this issuer.")
    if "error" in callback:
        raise issuer.create_oauth_error(callback, deadline)
    if "code" not in callback:
        raise InvalidValueError("The callback has no `code`.")
    form = {
        "grant_type": "authorization_code",
        "code": callback["code"],
        "code_verifier": verifier,
        "redirect_uri": parameters["redirect_uri"],
        "resource": resource,
    }
    return (yield from issuer.request_token(form, scopes, key, deadline))
