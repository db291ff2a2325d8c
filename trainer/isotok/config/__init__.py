"""What the user asks for: the schema, YAML, presets, and the recipe that they resolve to."""

from isotok.config.loading import ConfigLike, load
from isotok.config.recipe import Recipe
from isotok.config.resolving import resolve
from isotok.config.schema import Config

__all__ = ["Config", "ConfigLike", "Recipe", "load", "resolve"]
