"""One task: its files, its status, its comments, and the conversations that work on it."""
