"""The token cache that both sign-in methods share."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from ...errors import InvalidValueError
from ...flow import Deadline, Flow
from ..credentials import BoundToken, SignIn, TokenRequirements
from ..jose import SigningKey
from ..locks import run_exclusively
from .issuer import IssuedToken, Issuer, OAuthClient


class Session(ABC):
    """Obtains tokens from one issuer for one resource, and caches one per set of scopes."""

    def __init__(self, issuer: Issuer) -> None:
        self._issuer = issuer
        self._key = SigningKey.generate()
        self._tokens: dict[frozenset[str], tuple[IssuedToken, SigningKey]] = {}
        self._lock = threading.Lock()

    @abstractmethod
    def _request_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[IssuedToken]:
        """Returns a token that is bound to `_key`. It never runs concurrently."""

    def get_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[BoundToken]:
        return self._find_token(requirements) or (
            yield from run_exclusively(self._lock, deadline, self._renew_token(requirements, deadline))
        )

    def _find_token(self, requirements: TokenRequirements) -> BoundToken | None:
        cached = self._tokens.get(frozenset(requirements.scopes))
        if cached is None or not cached[0].is_usable(requirements.rejected_token):
            return None
        return BoundToken(cached[0].token, cached[1])

    def _renew_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[BoundToken]:
        # Another call may have renewed it while this one waited for the lock.
        if token := self._find_token(requirements):
            return token
        try:
            issued = yield from self._request_token(requirements, deadline)
        except InvalidValueError as cause:
            raise self._issuer.create_error(str(cause), deadline) from None
        self._tokens[frozenset(requirements.scopes)] = issued, self._key
        return BoundToken(issued.token, self._key)


class OAuthSignIn(SignIn):
    """Keeps a session per issuer and resource, so that clients of several servers can share it."""

    def __init__(self, client_id: str, private_key: Mapping[str, Any] | None, audience: str | None) -> None:
        self._client = OAuthClient(client_id, None if private_key is None else SigningKey(private_key), audience)
        self._sessions: dict[tuple[str, str], Session] = {}

    @abstractmethod
    def _create_session(self, issuer: Issuer, resource: str) -> Session: ...

    def get_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[BoundToken]:
        issuer_url, resource = requirements.issuer, requirements.resource
        session = self._sessions.get((issuer_url, resource)) or self._sessions.setdefault(
            (issuer_url, resource), self._create_session(Issuer(issuer_url, self._client), resource)
        )
        return session.get_token(requirements, deadline)
