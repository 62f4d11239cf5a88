"""Sign-in for an agent that acts for a user."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...errors import InvalidValueError
from ...flow import Deadline, Flow, Provided, resolve
from ...model import Model
from ...values import parse_json
from ..credentials import TokenRequirements
from ..errors import SignInError
from ..jose import SigningKey
from ..locks import Lock, run_exclusively
from ..messages import validate_message
from ..storage import DirectoryStorage, Storage
from .authorization import authorize_user
from .issuer import IssuedToken, Issuer
from .redirects import LoopbackRedirect, Redirect
from .session import OAuthSignIn, Session

_TOKEN_EXCHANGE_GRANT = "urn:ietf:params:oauth:grant-type:token-exchange"
_ACCESS_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:access_token"
_EXCHANGE_UNAVAILABLE_CODES = ("unsupported_grant_type", "unauthorized_client", "invalid_client")


class _StoredGrant(Model):
    """Its property names cannot change."""

    version: Literal[1]
    key: dict[str, Any]
    grant: IssuedToken


@dataclass(frozen=True)
class _UserOptions:
    redirect: Redirect
    scopes: Sequence[str]
    storage: Storage | None
    actor_token: Provided[str]
    actor_token_type: str
    exchange: bool | None


class UserSignIn(OAuthSignIn):
    """Signs in an agent that acts for a user: the authorization code flow, then a token exchange per set of scopes.

    Args:
        client_id: An id that the issuer has registered, or the HTTPS URL of a client metadata document.
        scopes: Scopes to request at the first sign-in, so that the user is not asked again for each.
        redirect: How the user reaches the issuer. The default is `LoopbackRedirect()`.
        storage: Persists the tokens and their private key. By default both stay in memory.
        private_key: A private JWK that authenticates the client with `private_key_jwt`.
        audience: Sent as the `audience` parameter, for an issuer that does not read `resource`.
        actor_token: The RFC 8693 token that names the agent, or a function for it. Without it the issuer names one.
        actor_token_type: The type of `actor_token`.
        exchange: False sends the user's own token, which must have `act`. By default that happens only if the
            issuer does not offer token exchange to this client and there is no `actor_token`.
    """

    def __init__(
        self,
        client_id: str,
        *,
        scopes: Sequence[str] = (),
        redirect: Redirect | None = None,
        storage: Storage | None = None,
        private_key: Mapping[str, Any] | None = None,
        audience: str | None = None,
        actor_token: Provided[str] = None,
        actor_token_type: str = _ACCESS_TOKEN_TYPE,
        exchange: bool | None = None,
    ) -> None:
        super().__init__(client_id, private_key, audience)
        if actor_token is not None and exchange is False:
            raise ValueError("`actor_token` is sent in a token exchange, so `exchange` must not be False.")
        scopes = scopes.split() if isinstance(scopes, str) else scopes
        exchange = exchange if actor_token is None else True
        redirect = redirect or LoopbackRedirect()
        self._options = _UserOptions(redirect, scopes, storage, actor_token, actor_token_type, exchange)

    def _create_session(self, issuer: Issuer, resource: str) -> Session:
        return _UserSession(issuer, resource, self._options)


class _UserSession(Session):
    """The grant of one user to one client, at one issuer, for one resource."""

    def __init__(self, issuer: Issuer, resource: str, options: _UserOptions) -> None:
        super().__init__(issuer)
        self._resource = resource
        self._options = options
        self._storage_key = f"grant {json.dumps([issuer.url, resource, issuer.client.client_id])}"
        self._grant: IssuedToken | None = None
        self._uses_exchange = options.exchange is not False

    def _request_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[IssuedToken]:
        self._load_grant()
        previous_grant = self._grant
        grant = yield from self._get_grant(requirements.scopes, requirements.rejected_token, deadline)
        if not self._uses_exchange:
            return grant
        try:
            return (yield from self._exchange_token(grant, requirements, deadline))
        except SignInError as error:
            if self._options.exchange is None and (yield from self._is_exchange_unavailable(error, deadline)):
                self._uses_exchange = False
                return grant
            # RFC 8693 rejects an invalid subject token, such as a revoked one, with `invalid_request`.
            if grant != previous_grant or error.oauth_error not in ("invalid_request", "invalid_grant"):
                raise
        grant = yield from self._get_grant(requirements.scopes, grant.token, deadline)
        return (yield from self._exchange_token(grant, requirements, deadline))

    def _is_exchange_unavailable(self, error: SignInError, deadline: Deadline) -> Flow[bool]:
        """Metadata alone is not reliable: issuers omit grant types, and list ones that a client may not use."""
        grant_types = (yield from self._issuer.get_metadata(deadline)).grant_types_supported
        is_advertised = grant_types is None or _TOKEN_EXCHANGE_GRANT in grant_types
        return not is_advertised or error.oauth_error in _EXCHANGE_UNAVAILABLE_CODES

    def _get_grant(self, scopes: Sequence[str], rejected_token: str | None, deadline: Deadline) -> Flow[IssuedToken]:
        """Returns a grant that covers `scopes`: the current one, a refreshed one, or one from a new authorization."""
        if self._grant and set(scopes) <= set(self._grant.scopes) and not self._grant.is_usable(rejected_token):
            # An issuer revokes a grant whose refresh token is used twice, so processes refresh under a lock.
            storage = self._options.storage
            lock: Lock = (
                storage.create_lock(self._storage_key) if isinstance(storage, DirectoryStorage) else threading.Lock()
            )
            yield from run_exclusively(lock, deadline, self._refresh_grant(rejected_token, deadline))
        if self._grant and set(scopes) <= set(self._grant.scopes) and self._grant.is_usable(rejected_token):
            return self._grant
        requested = list(dict.fromkeys([*self._options.scopes, *(self._grant.scopes if self._grant else ()), *scopes]))
        redirect = self._options.redirect
        grant = yield from authorize_user(self._issuer, redirect, self._resource, requested, self._key, deadline)
        self._save_grant(grant)
        if missing := [scope for scope in scopes if scope not in grant.scopes]:
            raise InvalidValueError(f"It did not grant {', '.join(missing)}.")
        return grant

    def _refresh_grant(self, rejected_token: str | None, deadline: Deadline) -> Flow[None]:
        self._load_grant()
        grant = self._grant
        if grant is None or grant.refresh_token is None or grant.is_usable(rejected_token):
            return
        form = {"grant_type": "refresh_token", "refresh_token": grant.refresh_token, "resource": self._resource}
        try:
            refreshed = yield from self._issuer.request_token(form, grant.scopes, self._key, deadline)
        except SignInError as error:
            # `invalid_grant` means that the user must sign in again. Any other error may be transient.
            if error.oauth_error != "invalid_grant":
                raise
            return
        refreshed.refresh_token = refreshed.refresh_token or grant.refresh_token
        self._save_grant(refreshed)

    def _exchange_token(
        self, grant: IssuedToken, requirements: TokenRequirements, deadline: Deadline
    ) -> Flow[IssuedToken]:
        form = {
            "grant_type": _TOKEN_EXCHANGE_GRANT,
            "subject_token": grant.token,
            "subject_token_type": _ACCESS_TOKEN_TYPE,
            **self._issuer.client.get_audience_parameters(self._resource, requirements.scopes),
        }
        if (actor_token := (yield from resolve(self._options.actor_token))) is not None:
            form.update(actor_token=actor_token, actor_token_type=self._options.actor_token_type)
        return (yield from self._issuer.request_token(form, requirements.scopes, self._key, deadline))

    def _load_grant(self) -> None:
        """Loads the stored grant, which another process may have refreshed. An invalid one is ignored."""
        storage = self._options.storage
        if storage is None or (text := storage.get(self._storage_key)) is None:
            return
        try:
            stored = validate_message(_StoredGrant, parse_json(text))
            self._key, self._grant = SigningKey(stored.key), stored.grant
        except ValueError:
            return

    def _save_grant(self, grant: IssuedToken) -> None:
        self._grant = grant
        if self._options.storage is not None:
            stored = _StoredGrant(version=1, key=self._key.jwk, grant=grant)
            self._options.storage[self._storage_key] = stored.model_dump_json()
