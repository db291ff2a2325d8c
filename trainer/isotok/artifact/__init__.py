"""The output folder: ids, `tokenizer.json` and its companions, the manifest, and exports."""

from isotok.artifact.building import build
from isotok.artifact.checking import preflight
from isotok.artifact.manifest import with_manifest
from isotok.artifact.publishing import check_counts_file, publish

__all__ = ["build", "check_counts_file", "preflight", "publish", "with_manifest"]
