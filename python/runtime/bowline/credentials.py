"""What the transport asks of a sign-in method."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from ..flow import Deadline, Flow
from .jose import SigningKey


@dataclass(frozen=True)
class TokenRequirements:
    """Describes the access token that a request needs. `issuer` and `resource` are from the pinned manifest."""

    issuer: str
    resource: str
    scopes: tuple[str, ...]
    rejected_token: str | None = field(default=None, repr=False)
    """A token that the server has just rejected, and that must not be returned again."""


@dataclass(frozen=True)
class BoundToken:
    """An access token, and the key that it is bound to with DPoP."""

    token: str = field(repr=False)
    key: SigningKey


class SignIn(ABC):
    @abstractmethod
    def get_token(self, requirements: TokenRequirements, deadline: Deadline) -> Flow[BoundToken]:
        """Is called before each request."""


Credentials: TypeAlias = SignIn | Callable[[TokenRequirements], BoundToken | Awaitable[BoundToken]]
"""A `MachineSignIn`, a `UserSignIn`, or a function that is called before each request and should cache."""
