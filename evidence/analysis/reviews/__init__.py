"""What people's decisions do to verdicts, and what waits for one."""
