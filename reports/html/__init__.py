"""report.html: one page that leads from a verdict to the pixel, the boundary and the likely cause."""

from .page import REPORT
from .run_report import write_run_report
from .single_report import write_check_error_report, write_check_report, write_cover_error_report, write_cover_report

__all__ = [
    "REPORT",
    "write_check_error_report",
    "write_check_report",
    "write_cover_error_report",
    "write_cover_report",
    "write_run_report",
]
