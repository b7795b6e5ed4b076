# For generative editors that redraw the whole frame, and for JPEG or WebP delivery from quality 60.
#
# Catches: a protected place that stands out from the pair's own drift; damage to the whole frame (a cast, lost
#   saturation, a dropped profile that shows, blur, heavy compression, a shift, noise); a patch beside the mask that
#   belongs to neither picture; and a no-op, even one that was resized, re-encoded or regenerated.
# Accepts: a blend or a continuation of the edit within 18 pixels of the mask, and changes no stronger than the
#   editor's own, such as fine texture redrawn. For a logo or a price, add `keep` or `strict_regions`.
max_local_change: 4
least_failing_severity: 2 # a slighter place may be the editor's own trace, so a person is asked
max_protected_fraction: 1 # drift touches every pixel, so max_local_change decides instead
channel_tolerance: 8
min_requested_fraction: 0.002 # one changed digit under a generous mask
min_requested_change: 4 # if blurring or sharpening is the job, add `sharpness_is_edit: true`
max_untouched_parts: 0
max_blank_fraction: 0.6 # if a flat fill is the job, set it to 1
max_color_change: 4.4 # CIEDE2000; real editors reach 3.5, and a cast of 12 levels is 5 to 8
max_saturation_change: 0.14 # the autoencoder and a codec reach 0.11
min_detail_kept: 0.6 # a Gaussian blur of 1 pixel; halving and doubling the size keeps 0.8
max_compression_damage: 1.6 # JPEG leaves about 1 at quality 60, and 1.7 at 25
halo:
  width: 18 # editors feather masks by up to 14 pixels, or round them up to a 16 pixel grid
  max_foreign_area: 250 # pixels; real editors leave up to 70
color: ignore # most editors drop the profile and keep the samples; max_color_change fails that wherever it shows
gates:
  max_untouched_parts: review # the mask may have been drawn more widely than the job
  max_blank_fraction: review
