"""How quickly a long history is read, and how often the range gate is right."""
