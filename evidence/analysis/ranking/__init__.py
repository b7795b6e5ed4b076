"""Which editor to use: from the cases of a run, whose operations are editors."""
