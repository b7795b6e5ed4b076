"""The store, and the ways into it from users' files."""
