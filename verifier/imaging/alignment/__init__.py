"""Find where a source's content lies in a candidate: search on thumbnails, then refine up to full resolution.

Registration, reframing and the hints all use this. A matrix is 2x3, and takes the centre of a source pixel to its
place in the candidate.
"""

from .aligner import Aligner, Alignment
from .matrices import distance, inverse, stretched, turn_of

__all__ = ["Aligner", "Alignment", "distance", "inverse", "stretched", "turn_of"]
