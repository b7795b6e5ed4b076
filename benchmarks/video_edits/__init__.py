"""How well video edits are judged, and how fast."""
