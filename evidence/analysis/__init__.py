"""What stored runs say together: attempts, releases, calibration and replay."""
