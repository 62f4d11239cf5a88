"""The client credentials grant."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...flow import Deadline, Flow
from ..credentials import TokenRequirements
from .issuer import IssuedToken, Issuer
from .session import OAuthSignIn, Session


class MachineSignIn(OAuthSignIn):
    """Signs in a program as itself, with the client credentials grant and `private_key_jwt`.

    Args:
        client_id: An id that the issuer has registered, or the HTTPS URL of a client metadata document.
        private_key: The client's private JWK, with its `kid` if it has one.
        audience: Sent as the `audience` parameter, for an issuer that does not read `resource`.
    """

    def __init__(self, client_id: str, private_key: Mapping[str, Any], *, audience: str | None = None) -> None:
        super().__init__(client_id, private_key, audience)

    def _create_session(self, issuer: Issuer, resource: str) -> Session:
        return _MachineSession(issuer)


class _MachineSession(Session):
    def _request_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[IssuedToken]:
        audience = self._issuer.client.get_audience_parameters(requirements.resource, requirements.scopes)
        parameters = {"grant_type": "client_credentials", **audience}
        return self._issuer.request_token(parameters, requirements.scopes, self._key, deadline)
