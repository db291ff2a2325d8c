"""`isotok diff`: how two tokenizers differ, and why. Start at `report.Diff`."""
