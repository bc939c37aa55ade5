"""Fitting into the tools that people use: Claude Code, other MCP clients, and git."""
