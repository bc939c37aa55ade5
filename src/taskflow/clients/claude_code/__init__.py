"""Claude Code: its settings, sub-agents and hooks."""
