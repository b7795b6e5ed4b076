# For pipelines that blend the edit into the original through a soft edge and save losslessly.
#
# Catches: any visible change beyond the soft edge, and an edit that changed under half of the mask's solid part.
# Accepts: any change in the gray part of the mask and within 16 pixels of it, as well as all that `exact` accepts.
channel_tolerance: 0
max_protected_fraction: 0
min_requested_fraction: 0.5
min_requested_change: 4
halo:
  feather: true
  width: 16 # for a hard mask that the pipeline blurs itself; set it to the reach of that blur
  max_foreign_area: 250
