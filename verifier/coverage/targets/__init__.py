"""Targets: the places in a source that must be processed, frame by frame."""

from .loading import MAX_TARGETS_BYTES, TargetFormat, TargetsInput, load_targets
from .target_set import Target, TargetGap, TargetSet

__all__ = ["MAX_TARGETS_BYTES", "Target", "TargetFormat", "TargetGap", "TargetSet", "TargetsInput", "load_targets"]
