"""Follows the `pagination` option of an operation from page to page."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx

from .errors import InvalidOutputError, InvalidValueError, translate_value_errors
from .flow import Deadline, Flow
from .iterators import Page
from .model import Model, iterate_properties
from .operation import Call, ItemSource, Reply
from .rest.urls import QUERY_SECRETS, parse_http_url, replace_query_secrets
from .values import UNSET, get_at_path, replace_at_path

_LINK_VALUE = re.compile(r'<([^<>]*)>((?:[^,"<]|"(?:[^"\\]|\\.)*")*)')
_LINK_PARAMETER = re.compile(r';\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))')


class PageSource(ItemSource):
    """Produces the pages of `call`. `fetch` makes a call, and returns its reply and its validated result."""

    def __init__(self, call: Call, fetch: Callable[[Call], Flow[tuple[Reply, Any]]]) -> None:
        self._call = call
        self._fetch = fetch
        self._pagination = call.operation.info["pagination"]
        self._page_param = get_at_path(call.input, self._pagination.get("parameter"))
        self._visited_keys: set[str] = set()
        self._previous_ids: list[Any] = []
        self._item_count = 0
        self._is_done = False

    def read(self) -> Flow[Any]:
        if self._is_done:
            return UNSET
        operation_id, path = self._call.operation.id, self._pagination["items"]
        key = _to_key(self._page_param)
        if key in self._visited_keys:
            raise InvalidOutputError(operation_id, "The server repeated an earlier cursor or link.")
        reply, result = yield from self._fetch(self._create_call())
        self._visited_keys.add(key)
        items = get_at_path(reply.value, path) or []
        with translate_value_errors(InvalidOutputError, operation_id, reply.response, reply.value):
            if not isinstance(items, list):
                raise InvalidValueError(f"`{'.'.join(['result', *path])}` is not an array.")
            self._assert_new_items(items)
            next_param = self._find_next_param(reply, items)
        # Some servers end a list with an empty page that repeats its cursor.
        self._is_done = next_param is None or (not items and _to_key(next_param) == key)
        self._page_param = None if self._is_done else next_param
        self._item_count += len(items)
        return Page(_get_validated_items(result, path), result, self._page_param)

    def _create_call(self) -> Call:
        call = self._call
        call = replace(call, deadline=Deadline(call.operation.id, call.deadline.timeout))
        if not self._visited_keys:
            return call
        if key := call.options.get("idempotency_key"):
            call = replace(call, options={**call.options, "idempotency_key": f"{key}-{len(self._visited_keys)}"})
        if path := self._pagination.get("parameter"):
            return replace(call, input=replace_at_path(call.input, path, self._page_param))
        return replace(call, page_url=self._page_param)

    def _assert_new_items(self, items: list[Any]) -> None:
        """A counter never repeats, so only the ids of the items show that the server ignores it."""
        ids = [get_at_path(item, ["id"]) for item in items]
        has_ids = self._pagination["style"] in ("offset", "page") and any(each is not None for each in ids)
        if has_ids and ids == self._previous_ids:
            raise InvalidValueError("The pagination does not advance: two consecutive pages have the same items.")
        self._previous_ids = ids

    def _find_next_param(self, reply: Reply, items: list[Any]) -> Any:
        """Returns what selects the next page. A short page is not the last, because a server may cap the size."""
        pagination, result, response = self._pagination, reply.value, reply.response
        style = pagination["style"]
        if get_at_path(result, pagination.get("hasMore")) is False:
            return None
        if style in ("cursor", "link"):
            header = "" if response is None else response.headers.get("link", "")
            value = get_at_path(result, pagination["next"]) if "next" in pagination else _find_next_link(header)
            if value is None or value == "":
                return None
            return value if style == "cursor" else _resolve_link(str(value), response)
        if not items:
            return None
        if style == "after":
            if (last_id := get_at_path(items[-1], pagination["id"])) is None:
                raise InvalidValueError(f"The last item has no `{'.'.join(pagination['id'])}` for the next page.")
            return last_id
        first = pagination.get("firstPage", 0)
        position = first if self._page_param is None else int(self._page_param)
        # The preceding pages are at least as long as this one.
        preceding_count = max(self._item_count, (position - first) * len(items)) if style == "page" else position
        total = str(get_at_path(result, pagination.get("total")))
        if total.isdecimal() and preceding_count + len(items) >= int(total):
            return None
        return position + (1 if style == "page" else len(items))


def _to_key(page_param: Any) -> str:
    return "" if page_param is None else str(page_param)


def _get_validated_items(result: Any, path: list[str]) -> list[Any]:
    for name in path:
        result = get_at_path(dict(iterate_properties(result)) if isinstance(result, Model) else result, [name])
    return result or []


def _find_next_link(header: str) -> str | None:
    """Returns the target of the first link with the relation type `next` in a `Link` header (RFC 8288)."""
    for target, parameters in _LINK_VALUE.findall(header):
        relations = (
            quoted or bare for name, quoted, bare in _LINK_PARAMETER.findall(parameters) if name.lower() == "rel"
        )
        if "next" in next(relations, "").lower().split():
            return str(target)
    return None


def _resolve_link(link: str, response: httpx.Response | None) -> str:
    """Resolves `link` against the URL of its response. The request for that page rejects an invalid one.

    An API key that the server copied from the query is removed, since callers log and store `next_page_param`.
    """
    if response is None or (url := parse_http_url(link, response.url)) is None:
        return link
    return str(replace_query_secrets(url, response.request.extensions.get(QUERY_SECRETS, {}), is_trusted=False))
