"""The rules of the workflow. Every face calls these functions, and has no rules of its own."""
