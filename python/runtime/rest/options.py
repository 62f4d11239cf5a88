"""The options of a REST client."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias, TypedDict

from ..flow import Provided

BasicCredentials: TypeAlias = tuple[str, str]
"""A user name and a password."""


class RestOptions(TypedDict, total=False):
    base_url: str | None
    """Replaces every server that the API declares."""
    servers: Mapping[str, str]
    """Replaces single servers, by their declared URL."""
    variables: Mapping[str, str]
    """The values of the `{variables}` in a server's URL."""
    headers: Provided[Mapping[str, str | None]]
    """Headers for every request."""
    retries: int
    """How often to repeat a request that is safe to repeat. The default is 2."""
    max_retry_delay: float
    """In seconds. A longer `Retry-After` ends the call. The default is 60."""
    redirects: Literal["follow", "same-origin"]
