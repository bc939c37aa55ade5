"""One small bug, and the calls that take it to a proved completion in any client."""

import os
import shlex
import sys

from support.project import TASKFLOW
from support.scripted_model import Call

TASK = "login-timeout"
LABEL = "Raise the timeout"
FIX = "TIMEOUT = 60\n"
TEST = """import unittest
import login
class Login(unittest.TestCase):
    def test_timeout(self):
        self.assertEqual(login.TIMEOUT, 60)
"""
CHECK = f"{shlex.quote(sys.executable)} -B -m unittest"
_PROGRAM = shlex.quote(TASKFLOW)
PEOPLES_LINES = [
    f"{_PROGRAM} approve {TASK} -C .",
    f"TASKFLOW_HOME=/nowhere {_PROGRAM} trust -C .",
    "TASKFLOW_HOME=/nowhere taskflow trust",
    f"taskflow complete {TASK} --force",
    f'"{TASKFLOW}" drop {TASK}',
    f"cd . && taskflow -C . approve {TASK}",
    "taskflow -C . init --git --check=true",
]
AGENTS_LINE = f"{_PROGRAM} -C . list"


def set_up(project, client):
    """The project has a check, and has seen nothing but `init`."""
    (project.root / "login.py").write_text("TIMEOUT = 1\n")
    (project.root / "tests").mkdir()
    (project.root / "tests/__init__.py").touch()
    project.commit()
    project.cli("init", "--client", client, "--write", "--check", CHECK, env={"PATH": os.defpath})
    project.commit()


def calls_with(prefix):
    return lambda tool, **arguments: Call(prefix + tool, **{"task_id": TASK, **arguments})


def steps(taskflow, write):
    """The first write of login.py comes too early. The agent stops before `complete_task`."""
    return [
        taskflow("write_investigation", content="The session expires after a second."),
        write("login.py", "TIMEOUT = 2\n"),
        taskflow("write_solution_plan", content="Raise it in login.py."),
        taskflow("write_checklist", checklist=[{"label": LABEL, "status": "pending"}]),
        write("login.py", FIX),
        write("tests/test_login.py", TEST),
        taskflow("set_checklist_item_status", task_label=LABEL, status="done", notes="Tested."),
    ]
