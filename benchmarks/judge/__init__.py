"""The judge on real edits, beside two baselines."""
