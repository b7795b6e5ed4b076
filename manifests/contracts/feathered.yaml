# For pipelines that blend the edit into the original through a soft edge and save losslessly.
#
# Catches: any visible change beyond the soft edge; a patch in it that belongs to neither picture; an edit that changed
#   under half of the mask's solid part; and a no-op, even one that was resized, re-encoded or regenerated.
# Accepts: a blend or a continuation of the edit in the mask's gray edge and within 16 pixels of it, as well as all
#   that `exact` accepts.
channel_tolerance: 0
max_protected_fraction: 0
min_requested_fraction: 0.5
min_requested_change: 4 # if blurring or sharpening is the job, add `sharpness_is_edit: true`
max_untouched_parts: 0
max_blank_fraction: 0.6 # if a flat fill is the job, set it to 1
halo:
  feather: true
  width: 16 # for a hard mask that the pipeline blurs itself; set it to the reach of that blur
  max_foreign_area: 250 # pixels; real editors leave up to 70
gates:
  max_untouched_parts: review # the mask may have been drawn more widely than the job
  max_blank_fraction: review
