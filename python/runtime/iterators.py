"""Streams and paginated lists, as Python iterators."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import httpx
from typing_extensions import Self

from .flow import run_async, run_sync
from .operation import ItemSource
from .values import UNSET

Item = TypeVar("Item")
Result = TypeVar("Result")


class Stream(Generic[Item]):
    """Items that arrive one by one. Leaving a `for` loop or a `with` block closes the connection."""

    def __init__(self, source: ItemSource, http: httpx.Client) -> None:
        self._source = source
        self._http = http

    def __iter__(self) -> Iterator[Item]:
        try:
            while (item := next(self, UNSET)) is not UNSET:
                yield item
        finally:
            self.close()

    def __next__(self) -> Item:
        """Returns one item, and leaves the connection open for the next."""
        item: Item = run_sync(self._source.read(), self._http)
        if item is UNSET:
            self.close()
            raise StopIteration
        return item

    def close(self) -> None:
        run_sync(self._source.close(), self._http)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncStream(Generic[Item]):
    """Items that arrive one by one. Leaving an `async with` block closes the connection at once."""

    def __init__(self, source: ItemSource, http: httpx.AsyncClient) -> None:
        self._source = source
        self._http = http

    async def __aiter__(self) -> AsyncIterator[Item]:
        try:
            while (item := await anext(self, UNSET)) is not UNSET:
                yield item
        finally:
            await self.close()

    async def __anext__(self) -> Item:
        """Returns one item, and leaves the connection open for the next."""
        item: Item = await run_async(self._source.read(), self._http)
        if item is UNSET:
            await self.close()
            raise StopAsyncIteration
        return item

    async def close(self) -> None:
        await run_async(self._source.close(), self._http)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


@dataclass(frozen=True)
class Page(Generic[Item, Result]):
    """One page of a list."""

    items: list[Item]
    result: Result
    """What the operation itself returns."""
    next_page_param: str | int | None
    """The cursor, offset, number, id or URL of the next page. None on the last page."""


class Pager(Generic[Item, Result]):
    """The items of all pages. Each page is fetched when the loop reaches it."""

    def __init__(self, create_source: Callable[[], ItemSource], http: httpx.Client) -> None:
        self._create_source = create_source
        self._http = http

    def pages(self) -> Iterator[Page[Item, Result]]:
        return iter(Stream(self._create_source(), self._http))

    def __iter__(self) -> Iterator[Item]:
        for page in self.pages():
            yield from page.items


class AsyncPager(Generic[Item, Result]):
    """The items of all pages. Each page is fetched when the loop reaches it."""

    def __init__(self, create_source: Callable[[], ItemSource], http: httpx.AsyncClient) -> None:
        self._create_source = create_source
        self._http = http

    def pages(self) -> AsyncIterator[Page[Item, Result]]:
        return aiter(AsyncStream(self._create_source(), self._http))

    async def __aiter__(self) -> AsyncIterator[Item]:
        async for page in self.pages():
            for item in page.items:
                yield item
