"""The one expression behind the ban, on a shell line and on the JSON that Gemini CLI makes of it."""

import json
import re

import pytest
from support.small_fix import AGENTS_LINE, PEOPLES_LINES

from taskflow.clients.formats.shell_lines import BANNED_PATTERN, is_banned

BANNED = [
    *PEOPLES_LINES,
    "TASKFLOW_HOME='/my home' taskflow trust",
    'A=1 B="c d" taskflow -C "my shop" approve t',
    r"C:\tools\taskflow.exe board",
]
ALLOWED = [
    AGENTS_LINE,
    "taskflow completion bash",
    "my-taskflow approve t",
    'git commit -m "taskflow approve works again"',
    "grep -r 'taskflow init --check' docs",
    "taskflow init --dry-run; ruff format --check",
    # Unanchored, the first took minutes.
    "echo " + "a=b " * 20_000,
    "echo " + "/taskflow init =' " * 5_000,
]


@pytest.mark.parametrize("line", BANNED + ALLOWED, ids=lambda line: line[-40:])
def test_only_a_call_of_a_persons_command_is_banned(line):
    call = f'{{\0"command":{json.dumps(line)}\0,\0"description":"then; taskflow approve t"\0}}'

    assert is_banned(line) is (line in BANNED)
    # Older versions of Gemini CLI put no group around it.
    assert bool(re.search(f'"command":"{BANNED_PATTERN}', call)) is (line in BANNED)
