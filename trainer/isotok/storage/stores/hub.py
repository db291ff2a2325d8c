"""Repositories of the Hugging Face hub, each read at one commit.

The hub's client is imported only where needed, to keep start-up fast.
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from isotok.storage.files import File
from isotok.storage.stores.store import ReadAt
from isotok.storage.stores.through_fsspec import Fsspec, translated_errors

_COMMIT = re.compile(r"@([0-9a-f]{40})(/|$)")
_SMALL_RANGE, _RANGES_KEPT = 128 << 10, 16


class Hub(Fsspec):
    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._read_kept = lru_cache(_RANGES_KEPT)(self._read)

    def open(self, url: str) -> tuple[File, ReadAt]:
        """Small ranges are kept, since every shard reads its file's start and its own borders."""
        file, read_at = super().open(url)
        if not _COMMIT.search(url):
            return file, read_at

        def read_or_reuse(start: int, size: int) -> bytes:
            is_small = size <= _SMALL_RANGE
            return self._read_kept(url, start, size) if is_small else read_at(start, size)

        return file, read_or_reuse

    def pin(self, url: str, commits: dict[str, str]) -> tuple[str, str | None]:
        from huggingface_hub import HfApi

        if url.startswith("hf://buckets/"):
            return url, None
        if pinned := _COMMIT.search(url):
            return url, pinned[1]
        with translated_errors(url):
            self._forget(url)
            place = self._fs.resolve_path(url)
            if place.root not in commits:
                api = HfApi(endpoint=self._fs.endpoint, token=self._fs.token)
                found = api.repo_info(
                    place.repo_id, revision=place.revision, repo_type=place.repo_type
                )
                commits[place.root] = str(found.sha)
        commit = commits[place.root]
        return f"hf://{place.root.partition('@')[0]}@{commit}/{place.path}".rstrip("/"), commit

    def _read(self, url: str, start: int, size: int) -> bytes:
        return super().open(url)[1](start, size)

    def _forget(self, url: str) -> None:
        # A commit's listings stay true, and the hub limits the rate of requests.
        if not _COMMIT.search(url):
            super()._forget(url)

    def _describe(self, url: str, entry: dict[str, Any]) -> File:
        file, pinned = super()._describe(url, entry), _COMMIT.search(url)
        return replace(file, version=pinned[1]) if pinned and not file.is_folder else file
