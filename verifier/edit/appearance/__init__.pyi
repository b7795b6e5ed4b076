from .color import color_change as color_change
from .color import saturation_change as saturation_change
from .texture import compression_damage as compression_damage
from .texture import detail_kept as detail_kept
