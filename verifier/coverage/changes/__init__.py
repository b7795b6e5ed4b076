"""Where two frames differ beyond their tone and codec noise, and how much of a target that covers."""
