"""What the install tests share: copies of the checkout, a PATH under control, and the main job."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from uv import find_uv_bin

REPOSITORY = Path(__file__).parents[2]
PYTHON = Path(sys.executable).resolve()
UV = Path(find_uv_bin())


def run(*command, input="", status=0, **options):
    done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def copy_checkout(target):
    """What a fresh clone would hold if everything were committed."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).stdout
    for name in listing.split("\0"):
        if (REPOSITORY / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, target / name)
    return target


def path_with(folder, programs):
    """An environment whose PATH has the shell's utilities and these programs: a file, or a script's text."""
    folder.mkdir()
    utilities = ["cat", "cksum", "dirname", "git", "readlink", "rm", "uname"]
    for name, program in ({name: Path(shutil.which(name)) for name in utilities} | programs).items():
        if isinstance(program, Path):
            (folder / name).symlink_to(program)
        else:
            (folder / name).write_text(f"#!/bin/sh\n{program}\n", encoding="utf-8")
            (folder / name).chmod(0o755)
    return os.environ | {"PATH": str(folder)}


async def do_the_main_job(command, project, env=os.environ, task_id="login-timeout"):
    """Start a server in the project, and take a task from a refusal to a finished checklist."""
    item = {"label": "Refresh the session", "status": "pending"}
    server = StdioServerParameters(command=str(command), cwd=project, env=dict(env))
    async with Client(server, read_timeout_seconds=300) as client:

        async def call(tool, refused=False, **arguments):
            result = await client.call_tool(tool, {"task_id": task_id, **arguments})
            assert result.is_error == refused, result.content

        await call("write_solution_plan", refused=True)
        await call("write_investigation", content="The session expires mid-login.")
        await call("write_solution_plan", content="Refresh it first.")
        await call("write_checklist", checklist=[{"label": "No status"}, 7], refused=True)
        await call("write_checklist", checklist=[item])
        await call("set_checklist_item_status", task_label=item["label"], status="done")

    [stored] = json.loads((project / ".tasks" / task_id / "CHECKLIST.json").read_bytes())
    assert stored["status"] == "done", stored
    assert task_id in (project / ".tasks" / "tool_actions.log").read_text(encoding="utf-8")
