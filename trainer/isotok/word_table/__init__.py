"""The word table: summed counts become the weighted, ordered words that a learner sees.

Start at `building.open_table`. The table's type is in `common`, since the learners need it too.
For `max_distinct_words`, `planning` chooses a threshold and `weighing` draws the sample.
"""

from isotok.word_table.building import LearnerInput, open_table
from isotok.word_table.parity import check_parity, parallel_tables, plan_parallel_text
from isotok.word_table.planning import plan_table
from isotok.word_table.sharding import choose_sharding

__all__ = [
    "LearnerInput",
    "check_parity",
    "choose_sharding",
    "open_table",
    "parallel_tables",
    "plan_parallel_text",
    "plan_table",
]
