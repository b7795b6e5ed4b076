"""Propose contracts from examples that people have judged."""
