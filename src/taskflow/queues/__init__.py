"""Small work, as Markdown checkboxes in one file for each category."""
