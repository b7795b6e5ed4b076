"""Finding, comparing and bisecting releases."""
