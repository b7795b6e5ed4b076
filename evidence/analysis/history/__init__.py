"""Measures from release to release: their series, their steps, and the gate on their range."""
