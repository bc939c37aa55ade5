"""The two commands: `taskflow-mcp` serves, and `taskflow` is for people."""
