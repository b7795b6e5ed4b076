"""report.html: one page that leads from a verdict to the pixel, the boundary and the likely cause."""
