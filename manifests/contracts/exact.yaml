# For pipelines that paste the edit back onto the original and save losslessly.
#
# Catches: any visible change to any protected pixel; an edit that changed under half of the mask; and a no-op, even
#   one that was resized, re-encoded or regenerated.
# Accepts: any other content inside the mask, right or wrong, and colour hidden under full transparency.
channel_tolerance: 0
max_protected_fraction: 0
min_requested_fraction: 0.5
min_requested_change: 4 # if blurring or sharpening is the job, add `sharpness_is_edit: true`
max_untouched_parts: 0
max_blank_fraction: 0.6 # if a flat fill is the job, set it to 1
gates:
  max_untouched_parts: review # the mask may have been drawn more widely than the job
  max_blank_fraction: review
