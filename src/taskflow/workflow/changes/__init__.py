"""A task's change in git: where it began, what belongs to it, and what has changed since its verdict."""
