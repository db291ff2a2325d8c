"""Repositories of the Hugging Face hub, each read at one commit."""

import re
from dataclasses import replace
from typing import Any

from isotok.storage.files import File
from isotok.storage.stores.through_fsspec import Fsspec, translated_errors

_COMMIT = re.compile(r"@([0-9a-f]{40})(/|$)")


class Hub(Fsspec):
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

    def _forget(self, url: str) -> None:
        # A commit's listings stay true, and the hub limits the rate of requests.
        if not _COMMIT.search(url):
            super()._forget(url)

    def _describe(self, url: str, entry: dict[str, Any]) -> File:
        file, pinned = super()._describe(url, entry), _COMMIT.search(url)
        return replace(file, version=pinned[1]) if pinned and not file.is_folder else file
