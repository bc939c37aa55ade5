"""The plug-in, installed from this repository into the real Claude Code."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.claude_code import Call, Delegate, Script, claude_code
from support.project import TASKFLOW

pytestmark = pytest.mark.anyio

REPOSITORY = Path(__file__).parents[2]
PREFIX = "mcp__plugin_taskflow_taskflow__"
INSTALLED = {"PATH": f"{Path(TASKFLOW).parent}{os.pathsep}{os.defpath}"}
FLAGS = ["--permission-mode", "acceptEdits"]


def write(folder, name):
    return Call("Write", file_path=str(folder / name), content="TIMEOUT = 60\n")


@pytest.fixture
def claude(project, tmp_path_factory):
    project.commit()
    with claude_code(project.root, tmp_path_factory.mktemp("home")) as claude:
        claude.trust_project()
        claude.path = INSTALLED["PATH"]
        claude.run("plugin", "validate", REPOSITORY / "plugin")
        claude.run("plugin", "marketplace", "add", REPOSITORY)
        claude.run("plugin", "install", "taskflow@taskflow")
        yield claude


def test_from_a_subfolder_it_brings_the_tools_the_agents_the_command_and_the_gates(project, claude):
    project.cli("init", "--client", "claude-plugin")
    claude.project = project.root / "src"
    claude.project.mkdir()
    investigator = Script(
        Call(f"{PREFIX}write_investigation", task_id="login", content="The session expires."),
        write(claude.project, "guess.py"),
        "Found.",
    )
    lead = Script(
        Delegate("taskflow:investigator", investigator),
        write(claude.project, "early.py"),
        Call("Bash", command="cd .. && taskflow approve login"),
        Call("Bash", command="taskflow list"),
        "Done.",
    )
    later = Script("Hello.")

    claude.play(lead, *FLAGS, "--allowedTools", "Bash", command="/taskflow:taskflow fix the login.")
    claude.play(later)

    assert "The work: fix the login." in lead.context
    assert investigator.results[0].text.endswith("Hand over to the architect.")
    assert "The investigator doesn't edit source" in investigator.results[1].text
    _, early, approval, listing = lead.results
    assert "This conversation works on task 'login'" in early.text
    assert "the user's own" in approval.text
    assert "login" in listing.text
    assert list(claude.project.iterdir()) == []
    assert "task 'login' is open" in later.context
    assert "the plug-in brings" in project.cli(
        "doctor", env=INSTALLED | {"CLAUDE_CONFIG_DIR": f"{claude.home}/.claude"}
    )


def test_in_a_project_without_a_store_it_does_nothing(project, claude):
    script = Script(write(project.root, "app.py"), "Done.")

    claude.play(script, *FLAGS)

    assert "taskflow-mcp --plugin - ✔ Connected" in claude.run("mcp", "list")
    assert not script.results[0].is_error
    assert [tool for tool in script.tools if "taskflow" in tool] == []
    assert "holds their order" not in script.context
    assert not project.store.exists()


async def test_beside_init_nothing_comes_twice(project, agent, claude):
    project.cli("init", env=INSTALLED)
    await agent.prepare("login", "Step")
    script = Script("Hello.")

    claude.play(script, "--mcp-config", ".mcp.json")

    assert script.context.count("task 'login' is open") == 1
    assert [tool for tool in script.tools if tool.endswith("resume_task")] == ["mcp__taskflow__resume_task"]


@pytest.mark.skipif(shutil.which("taskflow", path=os.defpath) is not None, reason="taskflow is installed system-wide")
def test_without_the_command_it_says_how_to_install_it_where_there_is_a_store(project):
    def hook(event):
        command = ["sh", REPOSITORY / "plugin/hooks/run.sh"]
        sent, environment = json.dumps({"hook_event_name": event}), {"PATH": os.defpath}
        return subprocess.check_output(command, input=sent, text=True, env=environment, cwd=project.root / "src")

    project.commit()
    (project.root / "src").mkdir()
    assert hook("SessionStart") == ""

    project.store.mkdir()
    assert "uv tool install" in json.loads(hook("SessionStart"))["systemMessage"]
    assert hook("PreToolUse") == ""
