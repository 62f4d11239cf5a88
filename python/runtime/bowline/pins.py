"""Verifies a server against its pin, and requests consent when it has changed."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import httpx

from ..errors import HttpError, InvalidOutputError, InvalidValueError, translate_value_errors
from ..flow import Deadline, Flow, resolve
from ..model import Model
from ..operation import Call
from ..rest.urls import get_origin
from ..values import parse_json
from .canonical import compute_digest
from .credentials import TokenRequirements
from .errors import ConsentRequiredError, UnsupportedError, UntrustedServerError
from .http_client import HttpClient, Request
from .locks import run_exclusively
from .manifest import VerifiedManifest, fetch_manifest
from .messages import Descriptor, GroupDocument, validate_message
from .options import BowlineOptions, Identity, PinChange
from .signatures import MANIFEST_TTL, SignatureVerifier
from .storage import Storage
from .urls import resolve_link


class _Pin(Model):
    """The accepted state of one server. It is stored as JSON, so its property names cannot change."""

    version: Literal[1]
    identity: dict[str, str]
    successors: dict[str, str]
    """Maps the digest that the SDK was generated from to the digest that was accepted as its replacement."""


@dataclass(frozen=True)
class _AcceptedGroup:
    digest: str
    document: GroupDocument | None = None
    """None if `digest` is the one that the SDK was generated from."""


@dataclass
class _PinnedServer:
    verified: VerifiedManifest
    pin: _Pin
    expires_at: float
    groups: dict[str, _AcceptedGroup] = field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """A verified server, the group digest to send to it, and that document's description of one capability."""

    server: VerifiedManifest
    digest: str
    descriptor: Descriptor

    def create_request(self, url: str, call: Call, headers: Mapping[str, str] | None = None) -> Request:
        """Creates an authenticated GET. `url` must be under the base."""
        identity = self.server.identity
        auth = TokenRequirements(identity["issuer"], identity["resource"], self.descriptor.scopes)
        all_headers = {"bowline-version": self.server.version, **(headers or {}), **call.options.get("headers", {})}
        return Request(url, call.deadline, auth, headers=all_headers, retries=call.options.get("retries"))


class PinVerifier:
    """`generated_groups` has the `digest` and the `descriptors` that the SDK was generated from, by group name."""

    def __init__(
        self,
        url: httpx.URL,
        identity: Identity,
        generated_groups: Mapping[str, Any],
        http: HttpClient,
        options: BowlineOptions,
    ) -> None:
        self.signatures = SignatureVerifier(http)
        self._url = url
        self._identity = identity
        self._generated_groups = generated_groups
        self._http = http
        self._consent = options.get("consent")
        self._storage: Storage = options["storage"] if "storage" in options else dict[str, str]()
        # The key includes the configured identity, so that changing `identity` starts a new pin.
        self._storage_key = f"pin {str(url).removesuffix('/')} {json.dumps(identity, sort_keys=True)}"
        self._lock = threading.Lock()
        self._server: _PinnedServer | None = None
        self._outdated_digests: set[str] = set()

    def invalidate(self, outdated_digest: str | None = None) -> None:
        """Makes the next call fetch the manifest again. `outdated_digest` is one that the server has rejected."""
        if outdated_digest is not None:
            self._outdated_digests.add(outdated_digest)
        if self._server is not None:
            self._server.expires_at = -math.inf

    def resolve_target(self, call: Call) -> Flow[Target]:
        """No sign-in starts and no token is sent before the server's identity matches the pin."""
        # Concurrent calls share one fetch of the manifest and one consent prompt.
        return run_exclusively(self._lock, call.deadline, self._resolve_target(call))

    def _resolve_target(self, call: Call) -> Flow[Target]:
        server = self._server
        if server is None or time.monotonic() >= server.expires_at:
            server = self._server = yield from self._verify_server(call.deadline)
        operation = call.operation
        group_name = operation.info["group"]
        generated = validate_message(Descriptor, {**operation.info, "id": operation.id})
        if group_name not in server.groups:
            target = Target(server.verified, self._generated_groups[group_name]["digest"], generated)
            server.groups[group_name] = yield from self._verify_group(server, target, call)
        group = server.groups[group_name]
        descriptors = [generated] if group.document is None else group.document.capabilities
        descriptor = next((candidate for candidate in descriptors if candidate.id == operation.id), None)
        if descriptor is None:
            raise UnsupportedError(operation.id, "The server no longer offers this operation.")
        return Target(server.verified, group.digest, descriptor)

    def _verify_server(self, deadline: Deadline) -> Flow[_PinnedServer]:
        verified = yield from fetch_manifest(self._url, self._identity, self._http, self.signatures, deadline)
        identity = {name: str(value) for name, value in verified.identity.items()}
        stored = self._storage.get(self._storage_key)
        pin = self._create_pin(identity) if stored is None else self._parse_pin(stored, deadline)
        differences = list(_diff_properties("server", pin.identity, identity, identity))
        if differences:
            yield from self._require_consent(PinChange(differences), deadline)
        if stored is None or differences:
            pin.identity = identity
            self._storage[self._storage_key] = pin.model_dump_json()
        return _PinnedServer(verified, pin, time.monotonic() + MANIFEST_TTL)

    def _create_pin(self, identity: dict[str, str]) -> _Pin:
        expected: dict[str, Any] = dict(identity)
        # An audience on another origin needs consent, or a server could obtain a token for another API.
        if self._url.scheme == "https" and not f"{identity['resource']}/".startswith(f"{get_origin(self._url)}/"):
            expected["resource"] = identity["base"]
        expected.update(self._identity)
        return _Pin(version=1, identity=expected, successors={})

    def _parse_pin(self, text: str, deadline: Deadline) -> _Pin:
        """An invalid pin is an error, so that it is never treated as a first use."""
        try:
            return validate_message(_Pin, parse_json(text))
        except InvalidValueError:
            hint = f"The stored pin of {self._url} is damaged, or of a later version."
            raise UntrustedServerError(deadline.operation, hint) from None

    def _verify_group(self, server: _PinnedServer, target: Target, call: Call) -> Flow[_AcceptedGroup]:
        """Compares the group of `call` with `target.digest`, which the SDK was generated from."""
        name = call.operation.info["group"]
        path = next((entry.descriptors for entry in server.verified.manifest.groups if entry.name == name), None)
        current_digest = path and _get_path_digest(path)
        if current_digest == target.digest:
            return _AcceptedGroup(target.digest)
        is_accepted = current_digest is not None and server.pin.successors.get(target.digest) == current_digest
        if not is_accepted and (yield from self._is_still_served(target, call)):
            return _AcceptedGroup(target.digest)
        if path is None or current_digest is None:
            raise UnsupportedError(call.operation.id, f"The server no longer offers the group {name}.")
        with translate_value_errors(InvalidOutputError, call.operation.id):
            data = parse_json((yield from self._fetch_document(path, target, call)))
            document = validate_message(GroupDocument, data)
        if not is_accepted:
            differences = [
                *_diff_properties(name, {"digest": target.digest}, {"digest": current_digest}, ["digest"]),
                *_diff_descriptors(self._generated_groups[name]["descriptors"], data["capabilities"]),
            ]
            yield from self._require_consent(PinChange(differences, data), call.deadline)
            server.pin.successors[target.digest] = current_digest
            self._storage[self._storage_key] = server.pin.model_dump_json()
        return _AcceptedGroup(current_digest, document)

    def _is_still_served(self, target: Target, call: Call) -> Flow[bool]:
        """During a rolling deploy, a server may accept a digest that its manifest no longer lists."""
        if target.digest in self._outdated_digests:
            return False
        path = f"{target.server.identity['base']}/d/{call.operation.info['group']}@{target.digest}"
        try:
            yield from self._fetch_document(path, target, call)
        except (HttpError, UntrustedServerError) as error:
            if isinstance(error, HttpError) and error.status not in (404, 409):
                raise
            return False
        return True

    def _fetch_document(self, path: str, target: Target, call: Call) -> Flow[bytes]:
        url = resolve_link(path, target.server.identity["base"])
        if url is None:
            raise UntrustedServerError(call.operation.id, f"The document {path} is outside the server's base.")
        _, content = yield from self._http.send(target.create_request(url, call))
        if compute_digest(content) != _get_path_digest(path):
            raise UntrustedServerError(call.operation.id, f"The document {url} does not have that digest.")
        return content

    def _require_consent(self, change: PinChange, deadline: Deadline) -> Flow[None]:
        if self._consent is None or (yield from resolve(partial(self._consent, change))) is not True:
            error = ConsentRequiredError(
                deadline.operation, "\n".join(["The server has changed:", *change.differences])
            )
            error.data = change
            raise error


def _diff_descriptors(old_descriptors: list[Any], new_descriptors: list[Any]) -> Iterator[str]:
    """Describes the changes to the SDK's own operations. It cannot call any other."""
    new_by_id = {descriptor["id"]: descriptor for descriptor in new_descriptors}
    for old in old_descriptors:
        if old["id"] in new_by_id:
            yield from _diff_properties(old["id"], old, new_by_id[old["id"]], ["summary", "effect", "scopes", "stepUp"])
        else:
            yield f"{old['id']}: removed"


def _diff_properties(
    subject: str, old: Mapping[str, Any], new: Mapping[str, Any], names: Iterable[str]
) -> Iterator[str]:
    """Values are printed as ASCII JSON, so that the server's text cannot control a terminal."""
    for name in names:
        if old.get(name) != new.get(name):
            yield f"{subject}: {name} changed from {json.dumps(old.get(name))} to {json.dumps(new.get(name))}"


def _get_path_digest(path: str) -> str:
    return path.rpartition("@")[2]
