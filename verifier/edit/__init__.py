"""The edit check: the requested area changed, and nothing else did."""
