"""What a person does at the terminal when an agent asks."""

import json
import re
import subprocess

from taskflow.host import trust
from taskflow.registry import open_workspace


def run_as_printed(reply, stdin=""):
    """Paste the command that a reply asks for into a shell that knows nothing of the project or of taskflow."""
    command = re.search(r"run `([^`]+)`", reply)[1]
    done = subprocess.run(
        ["/bin/sh", "-c", command], cwd="/", env={"PATH": "/usr/bin:/bin"}, input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def set_check(project, command, *, trusted=True, **settings):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in {"run": command, **settings}.items())
    project.configure(f"[checks.tests]\n{''.join(lines)}")
    if trusted:
        trust_checks(project)


def trust_checks(project):
    """As `taskflow trust` does, without the cost of a process."""
    workspace = open_workspace(project.root)
    trust.grant(workspace, workspace.config().checks)
