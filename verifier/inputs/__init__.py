"""YAML, JSON and CSV as users write them."""
