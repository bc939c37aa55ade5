"""The commands that clients keep out of the agent's shell."""

import re

# The board prints a link that can approve, a made-up hook event could accept a plan, and closing a task as a person
# lifts the hold on a rejected plan's files.
PEOPLES_COMMANDS = ("approve", "trust", "complete", "board", "drop", "archive", "hook")
# One expression serves for a shell line, and for the JSON that Gemini CLI makes of it, in which `"` is escaped and NUL
# ends the line. Gemini CLI refuses a repeated or optional group, hence `(?:|x)`. Only its start scans the whole line.
_QUOTE = r"""\\?['"]?"""
_QUOTED = r"""'[^'\x00]*'|\\?"[^"\x00]*\x22"""
_LEAD = rf"(?:|[^\x00]*(?:[;&|(\n]|=(?:{_QUOTED}|[^ =\x00]*) )) *{_QUOTE}"
_PROGRAM = rf"(?:{_LEAD}|[^\x00]*[/\\])taskflow(?:|\.exe){_QUOTE} +(?:|-C +(?:{_QUOTED}|[^ \x00]+) +)"
# `init --check` counts too, since it trusts a command.
PATTERN = rf"(?:{_PROGRAM}(?:(?:{'|'.join(PEOPLES_COMMANDS)})\b|init [^;&|\n\x00]{{0,300}}--check))"


def is_among(shell_line: str) -> bool:
    return bool(re.match(PATTERN, shell_line))
