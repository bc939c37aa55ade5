"""A task's change: where it began, what belongs to it, and its way through the proof."""
