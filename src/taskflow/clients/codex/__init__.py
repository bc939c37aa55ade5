"""Codex: its settings, sub-agents, skill and hooks."""
