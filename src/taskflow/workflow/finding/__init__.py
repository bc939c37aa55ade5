"""Reading across tasks: lists, search, resuming, and checking the store."""
