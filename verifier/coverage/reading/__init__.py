"""Try what an onlooker would: read the text in a target, and find the face in it."""
