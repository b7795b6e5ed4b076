"""The models of all that the store keeps. Nothing here reads or writes."""
