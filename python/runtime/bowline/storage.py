"""Persistence for pins and sign-ins."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

# This exceeds the timeouts of the requests that are made under a lock.
_STALE_LOCK_SECONDS = 120


class Storage(Protocol):
    """A key-value store for strings, such as a `dict`, a `shelve.Shelf` or a `DirectoryStorage`."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, value: str, /) -> None: ...


class FileLock:
    """A lock between processes, which is held while the file at `path` exists."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def acquire(self, _blocking: bool, /) -> bool:
        try:
            self._path.touch(0o600, exist_ok=False)
        except FileExistsError:
            with suppress(FileNotFoundError):
                if time.time() - self._path.stat().st_mtime > _STALE_LOCK_SECONDS:
                    self._path.unlink()
            return False
        return True

    def release(self) -> None:
        self._path.unlink(missing_ok=True)


class DirectoryStorage:
    """Keeps one file per key in `directory`, which is created if needed. Only their owner can read the files."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self._directory = Path(directory).expanduser()

    def get(self, key: str, /) -> str | None:
        try:
            return self._get_path(key).read_text("utf-8", "replace")
        except FileNotFoundError:
            return None

    def __setitem__(self, key: str, value: str, /) -> None:
        self._directory.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, temporary_path = tempfile.mkstemp(".tmp", dir=self._directory)
        try:
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(value)
                file.flush()
                os.fsync(descriptor)
            os.replace(temporary_path, self._get_path(key))
        finally:
            Path(temporary_path).unlink(missing_ok=True)

    def create_lock(self, key: str) -> FileLock:
        """Returns a lock on `key` that other processes respect."""
        self._directory.mkdir(0o700, parents=True, exist_ok=True)
        return FileLock(self._get_path(key).with_suffix(".lock"))

    def _get_path(self, key: str) -> Path:
        readable = re.sub(r"[^a-zA-Z\d.]+", "-", key, flags=re.ASCII)[:80]
        return self._directory / f"{readable}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
