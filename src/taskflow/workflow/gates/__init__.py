"""What must be true before work may go on, and before a task is done."""
