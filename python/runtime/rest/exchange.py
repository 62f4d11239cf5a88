"""One attempt of a call: its credentials and its redirects."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import httpx

from ..errors import InvalidValueError, RedirectError
from ..flow import Deadline, Flow, close_response, resolve, send
from ..values import encode_utf8
from .headers import add_cookie, set_headers
from .styles import percent_encode
from .urls import QUERY_SECRETS, get_origin, parse_http_url, replace_query_secrets

_MAX_REDIRECTS = 20
# Any other header may contain a secret.
_CROSS_ORIGIN_HEADERS = ("accept", "accept-language", "content-type", "range", "user-agent")


@dataclass
class Attempt:
    method: str
    url: httpx.URL
    headers: dict[str, str] = field(repr=False)
    content: bytes | None = field(repr=False)
    query_secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """The credentials that are added to the query of `url`."""


def add_credentials(
    attempt: Attempt, requirements: list[list[str]], schemes: Mapping[str, Any], auth: Mapping[str, Any]
) -> Flow[None]:
    """Adds the credentials of the first security requirement that `auth` fully satisfies, if any."""
    for requirement in requirements:
        # `schemes` lacks those that the client does not send, such as certificates.
        names = [name for name in requirement if name in schemes]
        if not names or any(auth.get(name) is None for name in names):
            continue
        secrets = []
        for name in names:
            secrets.append((yield from resolve(auth[name])))
        if None not in secrets:
            for name, secret in zip(names, secrets, strict=True):
                if isinstance(secret, (tuple, list)) and schemes[name].get("authorization") == "Basic":
                    secret = _encode_basic(*secret)
                if not isinstance(secret, str):
                    raise InvalidValueError(
                        f"`auth[{name!r}]` is of type {type(secret).__name__}, which cannot be sent."
                    )
                _add_credential(attempt, schemes[name], secret)
            return


def _add_credential(attempt: Attempt, scheme: Mapping[str, str], secret: str) -> None:
    location = scheme.get("in")
    if location is None:
        set_headers(attempt.headers, {"authorization": f"{scheme['authorization']} {secret}"})
    elif location == "header":
        set_headers(attempt.headers, {scheme["name"]: secret})
    elif location == "query":
        attempt.query_secrets[scheme["name"]] = secret
    else:
        # A session cookie must be sent unchanged, so only the characters that would terminate it are escaped.
        add_cookie(attempt.headers, scheme["name"], re.sub("[^!-:<-~]+", lambda run: percent_encode(run[0]), secret))


def _encode_basic(username: str, password: str = "") -> str:
    if ":" in username:
        raise InvalidValueError("The user name of basic credentials must not have a colon.")
    return base64.b64encode(encode_utf8(f"{username}:{password}")).decode()


def send_with_redirects(attempt: Attempt, deadline: Deadline, allows_other_origins: bool) -> Flow[httpx.Response]:
    """Follows redirects here, because httpx would forward API keys to any origin."""
    is_trusted = True
    for _ in range(_MAX_REDIRECTS + 1):
        url = replace_query_secrets(attempt.url, attempt.query_secrets, is_trusted)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in attempt.headers.items()]
        request = httpx.Request(attempt.method, url, headers=headers, content=attempt.content)
        request.extensions[QUERY_SECRETS] = attempt.query_secrets
        response = yield from send(request, deadline, is_trusted=is_trusted)
        if not response.has_redirect_location:
            return response
        yield from close_response(response)
        target = parse_http_url(response.headers["location"], url)
        if target is None:
            raise RedirectError(deadline.operation, "A redirect leads to an invalid URL.")
        attempt = replace(attempt, url=target)
        if get_origin(target) != get_origin(url):
            if not allows_other_origins:
                raise RedirectError(deadline.operation, f"A redirect leads to {get_origin(target)}.")
            is_trusted = False
            attempt.headers = {name: text for name, text in attempt.headers.items() if name in _CROSS_ORIGIN_HEADERS}
        status = response.status_code
        if (attempt.method != "HEAD") if status == 303 else (status < 303 and attempt.method == "POST"):
            attempt.method, attempt.content = "GET", None
            attempt.headers.pop("content-type", None)
    raise RedirectError(deadline.operation, f"There are more than {_MAX_REDIRECTS} redirects.")
