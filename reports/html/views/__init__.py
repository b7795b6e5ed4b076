"""One view for each kind of check."""
