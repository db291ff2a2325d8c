"""Takes the memory of a command's tokenizers out of `run.memory`, or stops the command early."""

import math
from dataclasses import replace

from isotok.common import machine
from isotok.dataset.config import DataConfig
from isotok.engine.opening import uses_ray
from isotok.errors import ConfigError

BYTES_PER_TOKEN = {
    "audit": 3000,
    "diff": 1400,
    "eval": 2200,
    "extend": 3000,
    "holdout": 2400,
    "min_documents": 3600,
    "prune": 2700,
    "tokenize": 1100,
}
"""The most memory that a command or a key of training takes for each token that it loads.

`python -m benchmarks.memory DATA vocabulary` holds real runs against these figures.
"""

_TASK_MEMORY = 128_000_000  # An encoder's cache of words takes half of it.


def reserve_vocabulary(
    config: DataConfig, purpose: str, tokens: int, remedy: str = ""
) -> DataConfig:
    """The config with the budget that is left for reading text, beside so many tokens.

    Raises ConfigError if the tokens do not fit. `remedy` is a way out other than more memory.
    """
    run, needed = config.run, BYTES_PER_TOKEN[purpose] * tokens
    budget = run.memory or machine.total_memory()
    if needed > machine.usable_memory(budget):
        least = math.ceil(machine.budget_for(needed) / 1e6)
        more = f"Set run.memory to {least}MB" if run.memory else f"Run it with {least} MB"
        raise ConfigError(
            f"`{purpose}` with {tokens:,} tokens needs more memory than the budget of "
            f"{budget / 1e6:,.0f} MB. {more} or more{f', or {remedy}' if remedy else ''}."
        )
    if uses_ray(run):  # The tasks have processes of their own, perhaps on other machines.
        return config
    left = budget - needed
    fitting = max(machine.usable_memory(left) // _TASK_MEMORY, 2)
    workers = min(run.workers or machine.cores(), fitting)
    return replace(config, run=run.replace(memory=left, workers=workers))
