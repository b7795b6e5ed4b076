"""The files that leave the store, apart from the report."""
