"""The kinds of check, and the origins and verdicts that follow from their measurements."""
