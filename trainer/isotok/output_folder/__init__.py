"""The folder that a run writes: numbering a new vocabulary, the manifest, and safe publishing."""

from isotok.output_folder.building import build
from isotok.output_folder.dry_run import preflight
from isotok.output_folder.layout import side_by_side, summary
from isotok.output_folder.manifest import with_manifest
from isotok.output_folder.publishing import check_counts_file, publish

__all__ = [
    "build",
    "check_counts_file",
    "preflight",
    "publish",
    "side_by_side",
    "summary",
    "with_manifest",
]
