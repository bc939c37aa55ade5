"""Changing checklist items, and handing them out."""
