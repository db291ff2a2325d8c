"""How large and how deep input may be. Each limit is far above real use."""

RECORD_BYTES = 1 << 30
"""The size of one line, paragraph or record. A text file that is one document has no limit."""

RECORD_COPIES = 8
"""Reading a record takes up to this many times its size, so the memory budget limits it too."""

WORD_COPIES = 48
"""Learning from one very long word takes up to this many times its size."""

WINDOW_SHARE = 0.75
"""The share of the memory budget that zstd's windows may fill."""

FILTERED_FILE_BYTES = 64 << 20
"""The size of a text file that is one document, when a filter must hash it whole."""

NESTING = 128
"""Levels of JSON arrays and objects."""

EXPANSION = 1000
EXPANSION_FREE_BYTES = 256 << 20
"""Compressed data may grow to the larger of this size and `EXPANSION` times its own."""

GROUPS = 10_000
"""Values of `group_by` in one source."""

RECORDS_WITHOUT_FIELD = 10_000
"""A field is an error if none of this many records at the start of a file has it."""

TITLE_LINES = 50
"""Lines above the header of a CSV file."""

LISTED_FAULTS = 1000
"""Faults that a report lists by file and line. The report's totals count every fault."""
