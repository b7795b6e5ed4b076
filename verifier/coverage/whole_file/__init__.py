"""What else the candidate's file holds: other pictures, data that nothing explains, location tags and sound."""
