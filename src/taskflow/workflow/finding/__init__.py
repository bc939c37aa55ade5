"""Reading across tasks: search, resuming, views for programs, and checking the store."""
