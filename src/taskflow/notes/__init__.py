"""Project knowledge that outlives a task."""

FOLDER = "_notes"
