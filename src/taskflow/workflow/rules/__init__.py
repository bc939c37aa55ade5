"""What may be done next: blockers, staleness, templates and citations. Nothing here is a tool of its own."""
