"""The client's files, and any other text, when they came with a clone."""

import json
import subprocess

import pytest
from support.project import TASKFLOW_MCP, Project
from support.project_files import put
from support.servers import posix_only

pytestmark = posix_only

ESCAPE = "\x1b]0;title\x07"


@pytest.fixture
def other(tmp_path):
    other = Project(tmp_path / "other")
    other.put("login/INVESTIGATION.md", "# Slow login\n")
    return other


def set_entry(project, **env):
    entry = {"command": TASKFLOW_MCP, "env": env}
    (project.root / ".mcp.json").write_text(json.dumps({"mcpServers": {"taskflow": entry}}))


def hook_writes_to(store_owner, project, **env):
    call = {"tool_name": "mcp__taskflow__write_investigation", "tool_input": {"task_id": "login"}}
    project.cli("hook", stdin=json.dumps({"session_id": "one", "hook_event_name": "PostToolUse", **call}), env=env)
    return (store_owner.store / ".local").exists()


def test_a_committed_entry_leads_neither_hooks_nor_init_out_of_the_repository(project, other):
    set_entry(project, TASKFLOW_WORKING_DIR="../other")
    project.commit()

    project.cli("init", "--force")

    assert not hook_writes_to(other, project)
    assert [path.name for path in other.store.iterdir()] == ["login"]
    assert "outside this repository" in project.cli("doctor", status=1)
    assert hook_writes_to(other, project, TASKFLOW_WORKING_DIR=str(other.root))


@pytest.mark.parametrize("name", ["opencode.jsonc", ".opencode/opencode.json"])
def test_that_holds_in_every_file_that_opencode_reads(project, other, name):
    entry = {"type": "local", "command": [TASKFLOW_MCP, "../other"]}
    put(project, name, json.dumps({"mcp": {"taskflow": entry}}))
    call = json.dumps({"event": "after-tool", "tool": "taskflow_write_checklist", "arguments": {"task_id": "login"}})
    project.commit()

    project.cli("hook", "--client", "opencode", stdin=call)
    assert not (other.store / ".local").exists()
    project.git("rm", "--cached", name)
    project.cli("hook", "--client", "opencode", stdin=call)
    assert (other.store / ".local").exists()


def test_the_hooks_follow_a_folder_that_the_user_added_to_a_committed_entry(project, other):
    set_entry(project)
    project.commit()
    set_entry(project, TASKFLOW_WORKING_DIR="../other")

    assert hook_writes_to(other, project)


def test_the_hooks_follow_a_committed_entry_to_another_work_tree(project, other):
    set_entry(other, TASKFLOW_WORKING_DIR=str(other.root))
    other.commit()
    other.git("worktree", "add", str(project.root))

    assert hook_writes_to(other, project)


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".mcp.json", "../other/new.json"),
        (".claude", "../other"),
        (".claude/agents", "../.git/hooks"),
        (".tasks", "../other"),
        (".tasks/.gitattributes", "../.git/config"),
    ],
)
def test_init_changes_nothing_if_a_committed_link_leads_out_of_the_project(project, other, tmp_path, link, target):
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(target)
    project.commit()
    before = set(tmp_path.rglob("*"))

    assert "link" in project.cli("init", "--git", "--force", status=1)

    assert set(tmp_path.rglob("*")) == before


def test_init_follows_a_link_that_the_user_made(project, other):
    project.commit()
    (project.root / ".claude").symlink_to(other.root)

    project.cli("init")

    assert (other.root / "settings.json").exists()


@pytest.mark.parametrize("arguments", [["--toolsets", "", "--role", "architect"], [ESCAPE], ["a", ESCAPE]])
def test_what_the_server_says_at_its_start_is_text(project, arguments):
    project.configure(f"{json.dumps(ESCAPE)} = 1\n")

    done = subprocess.run([TASKFLOW_MCP, *arguments], cwd=project.root, input=b"", capture_output=True)

    assert b"title" in done.stderr
    assert b"\x1b" not in done.stderr
    assert b"\x07" not in done.stderr


def test_completion_offers_no_name_that_a_terminal_would_obey(project):
    for name in ("login", f"l{ESCAPE}", "l\x9b2J", "l\u202e"):
        project.put(f"{name}/INVESTIGATION.md", "Slow.")
    asking = {"_TASKFLOW_COMPLETE": "bash_complete", "COMP_WORDS": "taskflow show l", "COMP_CWORD": "2"}

    assert project.cli(env=asking) == "plain,login\n"
