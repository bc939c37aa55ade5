import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from support.people import run_as_printed
from support.project import TASKFLOW, Project

pytestmark = pytest.mark.anyio

COMMANDS = "list show search log history diff restore approve reject trust complete drop archive unarchive check"
HEAVY = {"mcp", "jsonschema", "structlog", "filelock", "markdown_it"}


def on_a_terminal(project, *arguments, **env):
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": ""} | env
    with subprocess.Popen([TASKFLOW, *arguments], cwd=project.root, env=environment, stdout=theirs) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):  # How Linux says that the other side has closed.
            while chunk := os.read(ours, 65_536):
                output += chunk
    os.close(ours)
    assert process.returncode == 0
    return output.decode()


def imported_by(project, *command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], cwd=project.root, capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_describes_every_command(project):
    described = re.findall(r"^  (\w+) +[A-Z].*\.$", project.cli("--help"), re.MULTILINE)
    assert set(COMMANDS.split()) <= set(described)
    assert "--force" in project.cli("complete", "-h")


async def test_only_what_a_command_needs_is_imported(agent, project):
    await agent.prepare("t", "a", status="done")
    assert imported_by(project, TASKFLOW, "list") & {"click", *HEAVY} == {"click"}
    assert not imported_by(project, "-c", "import taskflow.workflow.rules.advice") & HEAVY
    assert "mcp" not in imported_by(project, TASKFLOW, "--help") | imported_by(project, TASKFLOW, "complete", "t")


def test_the_project_can_be_named_before_or_after_the_command(project, tmp_path):
    project.put("t/TASK.json", "{}")
    for arguments in (["-C", "shop", "show"], ["show", "-C", "shop"]):
        assert "Task 't'" in project.cli(*arguments, cwd=tmp_path)


@pytest.mark.parametrize("task_id", ["it's $HOME; 修复", "--help"])
async def test_a_printed_command_works_whatever_the_names(tmp_path, task_id):
    project = Project(tmp_path / "my 'own' shop")
    project.configure("[gates]\napproval = true")
    async with project.connect() as agent:
        await agent.plan(task_id)
        run_as_printed(await agent.refusal("write_checklist", task_id=task_id))
        await agent.call("write_checklist", task_id=task_id)


@pytest.mark.parametrize(
    ("words", "offered"), [("appr", ["approve"]), ("show auth/", ["auth/login"]), ("unarchive o", ["old"])]
)
def test_bash_completes_commands_and_task_ids(project, words, offered):
    for name in ("auth/login", "other", "_archive/old"):
        project.put(f"{name}/TASK.json", "{}")
    script = f"""eval "$(taskflow completion bash)"
        COMP_WORDS=(taskflow {words}); COMP_CWORD={len(words.split())}
        _taskflow_completion taskflow; echo "${{COMPREPLY[@]}}" """
    path = {"PATH": os.path.dirname(TASKFLOW) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["bash", "-c", script], cwd=project.root, env=os.environ | path, capture_output=True)
    assert done.stdout.decode().split() == offered


@pytest.mark.parametrize("command", ["list", "show"])
def test_colour_is_for_terminals_and_obeys_no_color(project, command):
    project.put("t/TASK.json", "{}")
    assert "\x1b[" in on_a_terminal(project, command)
    assert "\x1b" not in on_a_terminal(project, command, NO_COLOR="1") + project.cli(command)


def test_a_long_title_is_cut_to_the_width_of_the_terminal(project):
    project.put("t/INVESTIGATION.md", "# " + "long " * 20)
    assert max(map(len, on_a_terminal(project, "list", COLUMNS="40", NO_COLOR="1").splitlines())) == 40


@pytest.mark.parametrize("command", ["list", "show", "show --json", "search evil", "log", "diff t investigation"])
async def test_what_an_agent_wrote_never_reaches_the_terminal_as_a_control_code(agent, project, command):
    evil = "evil\x1b]0;title\x07\x9b2J\x08\u202e"
    await agent.prepare("t", "a")
    await agent.call("write_investigation", task_id="t", content=f"# {evil}\n{evil}")
    await agent.call("add_checklist_item", task_id="t", task_label=evil)
    output = on_a_terminal(project, *command.split(), NO_COLOR="1")
    assert "evil" in output
    assert not set(output) & set("\x1b\x07\x9b\x08\u202e")


async def test_output_survives_an_encoding_that_lacks_its_characters(agent, project):
    await agent.prepare("修复", "a")
    assert "implement" in project.cli("list", env={"PYTHONIOENCODING": "cp1252"}, as_process=True)
    assert "修复" in project.cli("list", env={"LC_ALL": "C"}, as_process=True)
