"""Run records, the store that keeps them, suites, and statistics over runs."""
