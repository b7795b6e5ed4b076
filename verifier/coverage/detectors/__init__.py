"""Find targets in the reference."""
