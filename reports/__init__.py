"""What people and CI read: the HTML report, JUnit, Markdown and exported files."""
