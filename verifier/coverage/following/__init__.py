"""What only a run of frames can tell: tracks, lost tracks, fades and steady verdicts."""
