"""The output directory and its exports."""
