"""Judge an edit from its instruction. The map of change finds the places, and a model only names them."""
