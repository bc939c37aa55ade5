"""OpenCode: its settings, sub-agents and our plug-in."""
