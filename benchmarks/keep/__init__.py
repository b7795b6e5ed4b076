"""How well `keep` finds and judges print and objects."""
