# For generative editors that redraw the whole frame, and for JPEG or WebP delivery from quality 60.
#
# Catches: a protected place that stands out from the pair's own drift (reliably from 14 pixels and 12 levels), damage
#   to the whole frame (a tint, a blur, a shift, noise, another picture), and a no-op, even re-encoded or drifted.
# Accepts: any change within 18 pixels of the mask, and more beside it when the editor leaks all round; many changes of
#   6 pixels; a tone curve or cast of up to 14 levels; and a dropped colour profile, which dulls a wide-gamut picture.
#   For a logo or a price that must not change at all, add `strict_regions`.
max_local_change: 4
max_protected_fraction: 1 # drift touches every pixel, so max_local_change decides instead
channel_tolerance: 8
min_requested_fraction: 0.05 # a removal under a generous mask changes little of it
min_requested_change: 4
max_color_change: 3.7
max_saturation_change: 0.14
min_detail_kept: 0.6
max_compression_damage: 1.4
halo:
  width: 18 # editors feather masks by up to 14 pixels, or round them up to a 16 pixel grid
  max_foreign_area: 250
color: ignore # most editors drop the profile and keep the samples; `convert` fails that wherever it shows
