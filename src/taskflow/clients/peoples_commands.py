"""The commands that clients keep out of the agent's shell."""

import re

# The board prints a link that can approve, a made-up hook event could accept a plan, and closing a task as a person
# lifts the hold on a rejected plan's files.
PEOPLES_COMMANDS = ("approve", "trust", "complete", "board", "drop", "archive", "hook")
_PROGRAM = r"""(?:^|[;&|(\n]|[/\\])\s*['"]?taskflow(?:\.exe)?['"]?\s+(?:-C\s+(?:'[^']*'|"[^"]*"|\S+)\s+)?"""
_CALL = rf"{_PROGRAM}(?:(?:{'|'.join(PEOPLES_COMMANDS)})\b|init\b[^;&|\n]*--check)"


def is_among(shell_line: str) -> bool:
    """`init --check` counts too, since it trusts a command."""
    return bool(re.search(_CALL, shell_line))
