# For pipelines that paste the edit back onto the original and save losslessly.
#
# Catches: any visible change to any protected pixel, and an edit that changed under half of the mask.
# Accepts: any content inside the mask, right or wrong, and colour hidden under full transparency.
channel_tolerance: 0
max_protected_fraction: 0
min_requested_fraction: 0.5
min_requested_change: 4
