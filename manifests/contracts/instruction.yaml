# For editors that take a sentence and no mask, and return the picture at their own size, slightly zoomed or shifted.
# Give it boxes round what may change, or no mask at all to have every change listed.
#
# Catches: a protected object that was redrawn, moved or removed; a recomposed, stretched or cropped scene; a visible
#   change to the colour, sharpness or compression of the whole frame; and a no-op, however it was resized.
# Accepts: any content inside the boxes; redrawn fine texture; detail finer than the smaller picture shows; and a
#   border of a few percent that was added or cut off, with nothing in it. For small print, add `keep: text`.
reframe:
  max_stretch: 0.04 # clean outputs of real editors reach 0.01, and fitting 4:3 into 1152x896 takes 0.037
max_local_change: 8.5 # these editors move edges by a pixel or two, which scores up to twice the limit of `drift`
least_failing_severity: 2 # a slighter place may be the editor's own trace, so a person is asked
max_protected_fraction: 1 # drift touches every pixel, so max_local_change decides instead
channel_tolerance: 8
min_requested_fraction: 0.002 # one changed word in a generous box
min_requested_change: 6 # twice the most that an untouched part of a real output scored
max_untouched_parts: 0
max_blank_fraction: 0.6 # if a flat fill is the job, set it to 1
max_color_change: 5.4
max_saturation_change: 0.2
min_detail_kept: 0.6
max_compression_damage: 1.9
halo:
  width: 14 # a box is drawn by eye, and a shadow reaches a little beyond it
  max_foreign_area: 250
color: ignore # most editors drop the profile and keep the samples; max_color_change fails that wherever it shows
gates:
  max_untouched_parts: review # the mask may have been drawn more widely than the job
  max_blank_fraction: review
