"""Project knowledge that outlives a task."""
