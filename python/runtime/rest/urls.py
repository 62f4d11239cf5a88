"""Base URLs and origins."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_plus

import httpx

from ..errors import InvalidValueError
from .options import RestOptions
from .styles import Pair, format_query, percent_encode

QUERY_SECRETS = "bsig.query_secrets"
"""The key in the `extensions` of a request for the credentials that were added to its query."""
_DOT_SEGMENT = re.compile(r"(^|/|%2F|%5C)(\.|%2E){1,2}($|[/?;]|%2F|%5C)", re.IGNORECASE)


def has_dot_segment(path: str) -> bool:
    """Also true of `a%2F..` and `..;a`: a server may decode `path`, or drop `;a`, before it resolves dot segments."""
    return _DOT_SEGMENT.search(path) is not None


def parse_http_url(text: str, base: httpx.URL | None = None) -> httpx.URL | None:
    """Parses `text` relative to `base`. Returns None unless it is an http or https URL without a user or password."""
    try:
        url = httpx.URL(text) if base is None else base.join(text)
    except (httpx.InvalidURL, ValueError):
        return None
    return url if url.scheme in ("http", "https") and url.raw_host and not url.userinfo else None


def get_origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def replace_query_secrets(url: httpx.URL, secrets: Mapping[str, str], is_trusted: bool) -> httpx.URL:
    """A trusted URL gets `secrets` in place of parameters of those names. Any other loses its copies of them."""
    if not secrets:
        return url
    parameters = []
    for text in filter(None, url.query.decode().split("&")):
        name, _, value = map(unquote_plus, text.partition("="))
        if name not in secrets or not (is_trusted or value == secrets[name]):
            parameters.append(text)
    if is_trusted:
        parameters += [f"{percent_encode(name)}={percent_encode(secret)}" for name, secret in secrets.items()]
    return url.copy_with(query="&".join(parameters).encode() or None)


def resolve_base_url(api: Mapping[str, Any], options: RestOptions, operation_url: str | None = None) -> httpx.URL:
    """Returns the base URL of an operation. `base_url` overrides every server that the API declares."""
    declared = api.get("baseUrl", "") if operation_url is None else operation_url
    override = options.get("base_url")
    if override is not None and override.removesuffix("/") == api.get("baseUrl", "").removesuffix("/"):
        override = None
    template = options.get("servers", {}).get(declared, declared if override is None else override)
    variables = {**api.get("variables", {}), **options.get("variables", {})}

    def get_variable(match: re.Match[str]) -> str:
        if match[1] not in variables:
            raise InvalidValueError(f"The base URL needs `variables[{match[1]!r}]`.")
        return str(variables[match[1]])

    text = re.sub(r"\{([^{}]*)\}", get_variable, template)
    # An operation's relative URL is relative to the API's.
    is_relative = template == operation_url and not re.match(r"[a-zA-Z]+:", text)
    url = parse_http_url(text, resolve_base_url(api, options) if is_relative else None)
    if url is None:
        raise InvalidValueError("The client needs a `base_url`, an http or https URL.")
    return url


def build_request_url(base: httpx.URL, path: str, query: list[Pair]) -> httpx.URL:
    """Appends `path` and `query` to `base` as text, so that `path` cannot change the origin."""
    base_path, _, base_query = base.raw_path.decode().partition("?")
    search = "&".join(filter(None, [base_query, format_query(query)]))
    separator = "" if not search else "&" if "?" in path else "?"
    try:
        return httpx.URL(get_origin(base) + base_path.removesuffix("/") + path + separator + search)
    except httpx.InvalidURL as cause:
        raise InvalidValueError(f"The URL is invalid: {cause}") from None
