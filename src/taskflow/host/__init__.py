"""The machine around the store: the person's home and settings, installed commands, child processes."""
