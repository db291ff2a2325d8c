"""What users write, checked and resolved."""
