"""The ways to send a user to the issuer's authorization page, and to receive the callback."""

from __future__ import annotations

import secrets
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlsplit

from ...errors import InvalidValueError
from ...flow import Deadline, Flow, resolve
from ..locks import POLL_INTERVAL, sleep_within

_CALLBACK_PATH = "/callback"


class Redirect(ABC):
    @abstractmethod
    def authorize(self, create_url: Callable[[str], str], state: str, deadline: Deadline) -> Flow[str]:
        """Opens `create_url(redirect_uri)` for the user, and returns the URL that the issuer redirected to."""


class ManualRedirect(Redirect):
    """For an application that receives the callback itself.

    Args:
        redirect_uri: One that is registered for the client.
        authorize: Sends the user to the URL in its argument, and returns the callback URL with its query.
    """

    def __init__(self, redirect_uri: str, authorize: Callable[[str], str | Awaitable[str]]) -> None:
        self._redirect_uri = redirect_uri
        self._authorize = authorize

    def authorize(self, create_url: Callable[[str], str], state: str, deadline: Deadline) -> Flow[str]:
        return resolve(partial(self._authorize, create_url(self._redirect_uri)))


def _open_browser(url: str) -> None:
    import webbrowser

    print(f"Sign in at {url}", file=sys.stderr)
    # A terminal browser blocks until it exits.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


class LoopbackRedirect(Redirect):
    """Receives the callback at `http://127.0.0.1:<port>/callback`.

    Args:
        open_url: Shows the authorization URL to the user. The default prints it and opens a browser.
        port: The default is a free one, which RFC 8252 requires issuers to allow.
        timeout: How many seconds to wait for the callback.
    """

    def __init__(
        self, open_url: Callable[[str], object] = _open_browser, *, port: int = 0, timeout: float = 300
    ) -> None:
        self._open_url = open_url
        self._port = port
        self._timeout = timeout

    def authorize(self, create_url: Callable[[str], str], state: str, deadline: Deadline) -> Flow[str]:
        from http.server import BaseHTTPRequestHandler
        from socketserver import ThreadingTCPServer

        callbacks: list[str] = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urlsplit(self.path)
                query = parse_qs(url.query)
                # Any page can send a request here, but only the issuer knows the state.
                has_state = secrets.compare_digest(query.get("state", [""])[0].encode(), state.encode())
                if url.path != _CALLBACK_PATH or not has_state:
                    return self.send_error(404)
                callbacks.append(self.path)
                self.send_response(200)
                self.send_header("content-type", "text/plain; charset=utf-8")
                self.send_header("cache-control", "no-store")
                self.end_headers()
                outcome = "You are signed in." if "code" in query else "You are not signed in."
                self.wfile.write(f"{outcome} You can close this tab.".encode())

            def log_message(self, format: str, *args: Any) -> None:
                """The default would print the authorization code."""

        class Server(ThreadingTCPServer):
            daemon_threads = True
            # On Windows, this option would let another process bind the same port.
            allow_reuse_address = sys.platform != "win32"

        with Server(("127.0.0.1", self._port), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[POLL_INTERVAL], daemon=True).start()
            try:
                origin = f"http://127.0.0.1:{server.server_address[1]}"
                expires_at = time.monotonic() + self._timeout
                yield from resolve(partial(self._open_url, create_url(origin + _CALLBACK_PATH)))
                while not callbacks:
                    if time.monotonic() >= expires_at:
                        raise InvalidValueError(f"Nobody signed in within {self._timeout} s.")
                    yield from sleep_within(deadline, POLL_INTERVAL)
                return origin + callbacks[0]
            finally:
                server.shutdown()
