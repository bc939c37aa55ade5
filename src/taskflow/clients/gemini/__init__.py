"""Gemini CLI: its settings, policy, sub-agents and hooks."""
