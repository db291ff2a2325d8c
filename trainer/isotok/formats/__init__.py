"""Other programs' formats for a tokenizer, read and written."""
