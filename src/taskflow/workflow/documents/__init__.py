"""Writing, flagging and restoring a task's documents."""
