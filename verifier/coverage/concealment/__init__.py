"""Whether what a target shows can still be made out in the candidate."""
