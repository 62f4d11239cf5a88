"""The JSON messages of the protocol, reduced to the properties that this client reads."""

from __future__ import annotations

from typing import Annotated, Any, TypeVar

import pydantic

from ..errors import InvalidValueError
from ..model import DateTime, Model, alias

M = TypeVar("M", bound=Model)
_PENDING_STATES = ("queued", "running", "awaiting_approval")


def validate_message(message_class: type[M], value: Any) -> M:
    """Raises `InvalidValueError` if `value` does not match. The error omits the value, which may contain a token."""
    try:
        return message_class.model_validate(value, by_alias=True, by_name=False)
    except pydantic.ValidationError as cause:
        issue = cause.errors()[0]
        raise InvalidValueError(f"{'.'.join(map(str, issue['loc'])) or 'The body'}: {issue['msg']}.") from None


class Provenance(Model):
    """Where a result comes from."""

    server: str
    source: str | None = None


class Envelope(Model):
    """The response to a successful call, after its receipt was verified."""

    result: Any
    """As JSON."""
    provenance: Provenance | None = None
    receipt: str | None = None
    """A JWS over the input and the result. Every call with an effect has one."""


class Progress(Model):
    percent: float | None = None
    note: str | None = None


class Approval(Model):
    """The approval that a call is waiting for. It contains nothing that could grant the approval."""

    id: str
    method: str
    """How the user is asked: `page`, `ciba` or `operator`."""
    binding_message: Annotated[str, alias("bindingMessage")]
    """The request as a sentence."""
    request_digest: Annotated[str | None, alias("requestDigest")] = None
    expires_at: Annotated[DateTime | None, alias("expiresAt")] = None
    url: str | None = None
    """The page where the user can approve or deny."""
    code: str | None = None
    """A short code that the user's device shows too."""


class TaskUpdate(Model):
    """A state or progress update of a task."""

    state: str
    """`queued`, `running`, `awaiting_approval`, `succeeded`, `failed`, `cancelled` or `expired`."""
    progress: Progress | None = None
    approval: Approval | None = None
    stopping: bool = False
    """Cancellation was requested, but the effect has started and may still complete."""
    url: str | None = None
    """The URL of the task, for the `_resume` method."""

    @property
    def is_terminal(self) -> bool:
        return self.state not in _PENDING_STATES


class TaskStatus(TaskUpdate):
    task: str | None = None
    stream: str | None = None
    capability: str | None = None
    last_event_id: Annotated[int | None, alias("lastEventId")] = None
    problem: dict[str, Any] | None = None


class ManifestServer(Model):
    publisher: str
    base: str
    key: str | None = None


class ManifestAuth(Model):
    issuer: str
    resource: str | None = None


class ManifestSignature(Model):
    kid: str
    value: str


class GroupEntry(Model):
    name: str
    descriptors: str


class Limits(Model):
    max_body_bytes: Annotated[int | None, alias("maxBodyBytes")] = None
    timeout_ms: Annotated[float | None, alias("timeoutMs")] = None


class Negotiation(Model):
    versions: list[str] | None = None
    features: list[str] | None = None
    limits: Limits | None = None


class Manifest(Model):
    """A server that follows only the protocol draft has no `negotiation`, `server.key` or `auth.resource`."""

    bowline: str
    server: ManifestServer
    auth: ManifestAuth
    groups: list[GroupEntry]
    signature: ManifestSignature
    negotiation: Negotiation | None = None

    def has_feature(self, name: str) -> bool:
        """A server that lists no features is assumed to have each."""
        return self.negotiation is None or self.negotiation.features is None or name in self.negotiation.features

    def get_limits(self) -> Limits:
        return (self.negotiation and self.negotiation.limits) or Limits()


class Descriptor(Model):
    id: str
    effect: str
    scopes: tuple[str, ...] = ()
    dry_run: Annotated[Any, alias("dryRun")] = None


class GroupDocument(Model):
    capabilities: list[Descriptor]


class KeyEntry(Model):
    id: str
    public_jwk: Annotated[dict[str, Any] | None, alias("publicKeyJwk")] = None


class RetiredKey(Model):
    id: str
    retired_at: Annotated[DateTime, alias("retiredAt")]


class DidDocument(Model):
    id: str
    keys: Annotated[list[KeyEntry], alias("verificationMethod")]
    active_key_ids: Annotated[list[str] | None, alias("assertionMethod")] = None
    retired_keys: Annotated[tuple[RetiredKey, ...], alias("retiredKeys")] = ()
    revoked_keys: Annotated[tuple[KeyEntry, ...], alias("revokedKeys")] = ()
