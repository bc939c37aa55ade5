"""Running the checks on a task's change or on a branch, and turning the proof into a recorded verdict."""
