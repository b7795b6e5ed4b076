"""Find a thing of the source wherever it landed in the candidate, and judge it there."""
