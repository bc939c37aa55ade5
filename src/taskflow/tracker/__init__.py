"""Tasks with fields, projects, time, and the inbox."""
