"""Find targets in the source."""
