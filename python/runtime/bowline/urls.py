"""The rules for URLs that receive credentials or supply keys."""

from __future__ import annotations

import re

import httpx

from ..errors import InvalidValueError
from ..rest.urls import has_dot_segment, parse_http_url

_DID_WEB = re.compile(r"did:web:([a-z\d.-]+)(?:%3A(\d+))?((?::[\w-][\w.-]*)*)", re.ASCII | re.IGNORECASE)
# A host whose last label is a number is an IPv4 address, in any of its notations.
_IP_ADDRESS = re.compile(r"(?:^|\.)(?:\d+|0x[\da-f]*)\.?$", re.IGNORECASE)
# A server may read a backslash, which httpx sends unchanged, as a slash.
_UNSAFE_PATH = re.compile(r"[?#\\]|%5c", re.IGNORECASE)


def parse_secure_url(text: str, referrer: httpx.URL | None = None) -> httpx.URL:
    """Raises `InvalidValueError` unless `text` is HTTPS, or `http://localhost` and any `referrer` is on localhost."""
    url = parse_http_url(text)
    if url is None:
        raise InvalidValueError("A URL is not an absolute HTTPS URL without a user name.")
    is_local = url.host == "localhost" and (referrer is None or referrer.host == "localhost")
    if url.scheme != "https" and not is_local:
        raise InvalidValueError(f"{text} is not HTTPS. Plain HTTP is allowed only for a server on localhost.")
    return url


def resolve_link(link: str | None, base: str, directory: str = "") -> str | None:
    """Returns None unless `link` is under `{base}/{directory}`, so that the access token is sent to no other URL."""
    url = str(parse_http_url(link or "", httpx.URL(base)))
    prefix = f"{httpx.URL(base)}/{directory}"
    return url if url.startswith(prefix) and not _UNSAFE_PATH.search(url) and not has_dot_segment(url) else None


def get_did_document_url(did: str) -> httpx.URL:
    """Raises `InvalidValueError` unless `did` is the did:web of a host name."""
    url = None
    if (match := _DID_WEB.fullmatch(did)) and not _IP_ADDRESS.search(match[1]):
        host, port, path = match.groups()
        origin = f"{'http' if host == 'localhost' else 'https'}://{host}" + (f":{port}" if port else "")
        url = parse_http_url(f"{origin}{path.replace(':', '/') or '/.well-known'}/did.json")
    if url is None:
        raise InvalidValueError(f"Its publisher {did} is not the did:web of a host name.")
    return url
