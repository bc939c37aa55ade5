"""Seeing what a task changed, and whether a test failed before that change and passes after it."""
