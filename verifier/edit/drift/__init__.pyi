from .halo import foreign_in_halo as foreign_in_halo
from .halo import foreign_pixels as foreign_pixels
from .judge import local_change as local_change
from .judge import score_map as score_map
from .judge import widespread as widespread
from .requested import requested_above_drift as requested_above_drift
from .requested import requested_change as requested_change
