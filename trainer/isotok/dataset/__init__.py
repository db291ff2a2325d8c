"""Which documents are read, and how much each one counts."""

from isotok.dataset.config import DataConfig
from isotok.dataset.mixture import Mixture
from isotok.dataset.scanning import Dataset
from isotok.dataset.selection import open_dataset, select

__all__ = ["DataConfig", "Dataset", "Mixture", "open_dataset", "select"]
