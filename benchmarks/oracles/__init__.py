"""The oracles on real editors' outputs, and on faults made from the same files."""
