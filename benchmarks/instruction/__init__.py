"""The `instruction` contract on real instruction editors, beside two peers."""
