"""Where work is let through or held back: approval, completion, edits, and the end of a turn."""
