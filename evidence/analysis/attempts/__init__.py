"""Statistics over attempts, and the release rules that rest on them."""
