"""The options of a Bowline client."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from .. import operation
from ..flow import Provided
from .messages import Envelope, TaskUpdate
from .storage import Storage


class Identity(TypedDict, total=False):
    """The identity of a server, and the issuer of its access tokens."""

    publisher: str
    key: str
    """The `kid` that signs its manifest."""
    base: str
    issuer: str
    resource: str
    """The audience of its tokens."""


@dataclass(frozen=True)
class PinChange:
    """A signed change to a pinned server. Its texts quote the server, so treat them as untrusted."""

    differences: list[str]
    document: Mapping[str, Any] | None = None
    """The new descriptors, if a group has changed."""


class BowlineOptions(TypedDict, total=False):
    base_url: str | None
    """The server's origin. Where several versions share the origin, the base of one selects it."""
    identity: Identity
    """What to expect of the server. Omitted properties are pinned on first use."""
    storage: Storage
    """Persists the pin. By default it lasts as long as the client."""
    consent: Callable[[PinChange], bool | Awaitable[bool]]
    """Returns True to accept a change. Without it, a change raises `ConsentRequiredError`."""
    headers: Provided[Mapping[str, str | None]]
    """Headers for every request to the verified base, such as `traceparent`."""
    retries: int
    """How often to repeat a request after a transient failure. The default is 2."""
    max_response_bytes: int
    """The default is 128 MiB."""


class RequestOptions(operation.RequestOptions, total=False):
    """The options of one call."""

    on_update: Callable[[TaskUpdate], object]
    """Is called when the call's task changes its state or progress, or waits for an approval."""
    on_envelope: Callable[[Envelope], object]
    """Is called with the verified receipt and the provenance of the result."""
