"""Merging task files with git."""
