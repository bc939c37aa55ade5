"""Refining tasks by tag, whether they are local or in Notion."""
