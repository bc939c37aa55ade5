"""The commands that clients keep out of the agent's shell."""

import re

# The board prints a link that can approve, a made-up hook event could accept a plan, and closing a task as a person
# lifts the hold on a rejected plan's files.
PEOPLES_COMMANDS = ("approve", "trust", "complete", "board", "drop", "archive", "hook")
_PROGRAM = r"""(?:^|[;&|(\n]|[/\\])\s*['"]?taskflow(?:\.exe)?['"]?\s+(?:-C\s+(?:'[^']*'|"[^"]*"|\S+)\s+)?"""
_CALL = rf"{_PROGRAM}(?:(?:{'|'.join(PEOPLES_COMMANDS)})\b|init\b[^;&|\n]*--check)"
_WILDCARD_PROGRAMS = (
    "taskflow",
    "*=* taskflow",
    "*/taskflow",
    "*/taskflow'",
    '*/taskflow"',
    "*taskflow.exe",
    "*taskflow -C *",
)


def is_among(shell_line: str) -> bool:
    """`init --check` counts too, since it trusts a command."""
    return bool(re.search(_CALL, shell_line))


def wildcard_patterns() -> list[str]:
    """For clients that match each simple command. `*` stands for any text, and all else for itself."""
    banned = [f"{start} {command}*" for command in PEOPLES_COMMANDS for start in _WILDCARD_PROGRAMS]
    return [*banned, "*taskflow* init *--check*"]
