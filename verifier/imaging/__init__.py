"""Work on pixels that the checks and the oracles share."""
