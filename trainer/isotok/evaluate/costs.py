"""What a vocabulary saves in tokens, against what its embeddings cost in a transformer."""

from isotok.errors import ConfigError
from isotok.evaluate.report import Evaluation, ModelShape, SizeCost

_WIDTH_PER_LAYER = 128
_SQUARES_PER_LAYER = 12
"""Attention has four matrices of width by width, and the feed-forward part about eight."""


def model_shape(width: int | None, layers: int | None) -> ModelShape | None:
    if width is None and layers is not None:
        raise ConfigError("--layers needs --width, the size of the model's hidden state.")
    if width is None:
        return None
    shape = ModelShape(width, max(width // _WIDTH_PER_LAYER, 1) if layers is None else layers)
    if not (0 < shape.width <= 2**20 and 0 < shape.layers <= 2**20):
        raise ConfigError("--width and --layers must be from 1 to 1,048,576.")
    return shape


def size_costs(one: Evaluation, reference: Evaluation, shape: ModelShape) -> list[SizeCost]:
    """The cost of a tokenizer at each smaller size, relative to `reference`.

    Compute is the number of tokens times the parameters of the layers and the output embeddings.
    The input embeddings are only looked up, so they cost no compute.
    """
    if not (compression := reference.total.bytes_per_token):
        return []
    layers = _SQUARES_PER_LAYER * shape.layers * shape.width**2
    parameters = layers + reference.vocabulary.size * shape.width
    costs = []
    for point in one.vocabulary.compression_by_size:
        tokens, embeddings = compression / point.bytes_per_token, point.size * shape.width
        compute = tokens * ((layers + embeddings) / parameters)
        costs.append(SizeCost(point.size, tokens - 1, embeddings, compute - 1))
    return costs
