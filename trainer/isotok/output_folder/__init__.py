"""The folder that a run writes: its manifest, its layout, and safe publishing."""

from isotok.output_folder.layout import side_by_side, summary
from isotok.output_folder.manifest import with_manifest
from isotok.output_folder.publishing import publish
from isotok.output_folder.rescue import kept_on_failure

__all__ = [
    "kept_on_failure",
    "publish",
    "side_by_side",
    "summary",
    "with_manifest",
]
