"""The view of each kind of check."""

from __future__ import annotations

from ....evidence.records.cases import CaseKind
from .coverage import CoverageView
from .edit import EditView
from .protocol import CheckView
from .video_edit import VideoEditView

VIEWS: dict[CaseKind, type[CheckView]] = {"edit": EditView, "coverage": CoverageView, "video_edit": VideoEditView}
