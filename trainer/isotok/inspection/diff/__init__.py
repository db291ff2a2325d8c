"""`isotok diff`: how two tokenizers differ, and why."""
